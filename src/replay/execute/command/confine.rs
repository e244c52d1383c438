//! Keeps a command that runs on altered data from writing outside its copy, where the system can.

use std::path::PathBuf;
use std::process::{Child, Command};

/// Starts `command`, which may then write under `writable`, and where programs keep their own temporary files.
#[cfg(target_os = "linux")]
pub fn spawn_confined(command: &mut Command, writable: &[PathBuf]) -> std::io::Result<Child> {
    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules,
    };

    if writable.iter().any(|path| path.parent().is_none()) {
        return command.spawn();
    }
    let home = std::env::home_dir().and_then(|home| home.read_dir().ok()).into_iter().flatten().flatten();
    let hidden = home.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path());
    let named = ["XDG_RUNTIME_DIR", "XDG_CACHE_HOME"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let system = ["/tmp", "/var/tmp", "/dev", "/proc"].map(PathBuf::from);
    let places = hidden.filter(|path| path.is_dir()).chain(named).chain(system).chain(writable.iter().cloned());
    let confine = || {
        // The first version of Landlock would also forbid moving a file between two allowed folders.
        let rules = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2))?;
        let rules = rules.set_compatibility(CompatLevel::BestEffort).handle_access(AccessFs::Truncate)?.create()?;
        rules.add_rules(path_beneath_rules(places, AccessFs::from_write(ABI::V3)))?.restrict_self()
    };
    // The limit binds the thread that asks for it, and whatever that starts. A kernel without Landlock refuses it.
    let spawn = || {
        drop(confine());
        command.spawn()
    };
    std::thread::scope(|scope| scope.spawn(spawn).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

#[cfg(not(target_os = "linux"))]
pub fn spawn_confined(command: &mut Command, _: &[PathBuf]) -> std::io::Result<Child> {
    command.spawn()
}
