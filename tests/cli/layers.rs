//! Imports run the way that `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::support::repository;

/// Each source file, less its tests and comments, by its path under `src/`.
fn sources() -> BTreeMap<PathBuf, String> {
    let files = walkdir::WalkDir::new(repository("src")).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code =
            text.split("#[cfg(test)]\nmod tests").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        (path.strip_prefix(repository("src")).unwrap().into(), code.collect::<Vec<_>>().join("\n"))
    };
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

/// The first step of each path that starts with `root`, including each in a group.
fn named_after<'a>(code: &'a str, root: &'a str) -> impl Iterator<Item = &'a str> {
    let word = |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    code.split(root).skip(1).flat_map(move |rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    })
}

#[test]
fn a_folder_imports_only_those_above_it() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let layers: Vec<&str> = page
        .split("\n## ")
        .next()
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();
    let rank = |name: &str| layers.iter().position(|layer| *layer == name);
    for (path, code) in sources().iter().filter(|(path, _)| path.components().count() > 1) {
        let own =
            rank(path.iter().next().unwrap().to_str().unwrap()).unwrap_or_else(|| panic!("{path:?} is in no layer"));
        named_after(code, "crate::").for_each(|name| assert!(rank(name) <= Some(own), "{path:?} imports {name}"));
    }
}

#[test]
fn no_files_import_each_other() {
    let sources = sources();
    let imports = |(path, code): (&PathBuf, &String)| {
        let folder = path.parent().unwrap_or(Path::new(""));
        let own_layer = format!("crate::{}::", folder.display());
        let names =
            named_after(code, "super::").filter(|_| !path.ends_with("mod.rs")).chain(named_after(code, &own_layer));
        (path.clone(), names.map(|name| folder.join(name).with_extension("rs")).filter(|other| other != path).collect())
    };
    let mut left: BTreeMap<PathBuf, BTreeSet<PathBuf>> = sources.iter().map(imports).collect();
    while let Some(leaf) = left.iter().find(|(_, imports)| !imports.iter().any(|other| left.contains_key(other))) {
        let leaf = leaf.0.clone();
        left.remove(&leaf);
    }
    assert!(left.is_empty(), "a cycle runs through some of {:?}", left.keys());
}
