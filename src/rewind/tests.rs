//! The plans that only replay makes.

use super::plan::{Extent, Plan, Target, Unknowns};
use super::rewinder::Rewinder;
use crate::cohort::{Case, Pending};
use crate::config::Config;
use crate::history::Needs;
use crate::values::as_cutoff;

const CONFIG: &str = "
    [tables.account]
    file = 'account.csv'
    id = 'Id'
    account = 'Id'
    history = [{ file = 'log.csv', id = 'Id', at = 'At', field = 'F', old = 'Old', new = 'New', since = 2020-01-01 }]
    [tables.stand]
    file = 'stand.csv'
    account = { column = 'For', split = ';' }
    created = 'Made'
    append_only = true";
const FILES: [(&str, &str); 3] = [
    ("account.csv", "Id,Tier,Size,Note\nA,a2,2,p\nB,b2,2,q\nC,c2,2,r\n"),
    (
        "log.csv",
        "Id,At,F,Old,New\nA,2024-03-01,Tier,a1,a2\nB,2024-03-01,Tier,b1,b2\nC,2024-03-01,Tier,c1,c2\nA,2024-06-01,Size,1,2\n",
    ),
    ("stand.csv", "For,Made\nA,2024-03-01\nB; A,2024-03-01\nC,2024-03-01\n"),
];

/// The data rows of each file under the plan that `make` gives. It is told of A in February, and B in April.
fn written(make: impl Fn(&Rewinder, [Case; 2]) -> Plan) -> [String; 3] {
    let [folder, out] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    FILES.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let config = Config::parse(CONFIG, &folder.path().join("leakcheck.toml")).unwrap();
    let exports = Pending::read(&config, Needs::Replay).unwrap().assemble(Vec::new()).unwrap();
    let rewinder = Rewinder::new(&config, &exports).unwrap();
    let cases = [(0, "2024-02-01"), (1, "2024-04-01")]
        .map(|(account, day)| Case::at(account, as_cutoff(config.time(day, "").unwrap())));
    rewinder.write(&make(&rewinder, cases), out.path()).unwrap();
    FILES.map(|(name, _)| {
        std::fs::read_to_string(out.path().join(name)).unwrap().lines().skip(1).collect::<Vec<_>>().join(" ")
    })
}

fn plan(cases: [Case; 2], extent: Extent) -> Plan {
    Plan { accounts: cases.map(|case| Some(Target { case, extent })).into(), ..Plan::default() }
}

#[test]
fn each_account_has_its_own_instant_and_a_shared_row_the_earliest() {
    assert_eq!(
        written(|_, cases| plan(cases, Extent::All)),
        ["A,a1,1,p B,b2,2,q C,c2,2,r", "B,2024-03-01,Tier,b1,b2 C,2024-03-01,Tier,c1,c2", "C,2024-03-01"]
    );
}

#[test]
fn one_source_is_rewound_alone() {
    let only = |name: &str| {
        written(|rewinder, cases| {
            let sources = rewinder.sources(&cases).unwrap();
            let listed: Vec<_> =
                sources.iter().map(|source| (source.name.as_str(), source.changes, source.has_unknowns)).collect();
            let columns = [("account.Tier", true, false), ("account.Size", true, false), ("account.Note", false, true)];
            assert_eq!(listed, [&[("account.*", false, false)], &columns[..], &[("stand.*", true, false)]].concat());
            plan(cases, Extent::Only(sources.iter().find(|source| source.name == name).unwrap().id))
        })
    };
    let [accounts, log, stands] = only("account.Size");
    assert!(
        accounts.starts_with("A,a2,1,p ") && log.contains("a1") && !log.contains("Size") && stands.contains("B; A")
    );
    let [accounts, log, stands] = only("stand.*");
    assert!(accounts.starts_with("A,a2,2,p ") && log.contains("Size") && stands == "C,2024-03-01");
}

#[test]
fn only_unknown_cells_are_shuffled() {
    let shuffled =
        |seed| written(|_, cases| Plan { unknowns: Unknowns::Shuffle(seed), ..plan(cases, Extent::UnknownsOnly) });
    let copies: Vec<String> = (0..8).map(|seed| shuffled(seed)[0].clone()).collect();
    assert!(copies.iter().all(|rows| rows.starts_with("A,a2,2,") && rows.ends_with("C,c2,2,r")));
    assert!(copies.iter().any(|rows| !rows.starts_with("A,a2,2,p")));
    assert_eq!(shuffled(0)[0], copies[0]);
}

#[test]
fn ids_are_permuted_alike_in_every_file() {
    let [accounts, log, stands] = written(|_, _| Plan { permutation: Some(vec![1, 2, 0]), ..Plan::default() });
    assert_eq!(accounts, "B,a2,2,p C,b2,2,q A,c2,2,r");
    assert!(log.starts_with("B,2024-03-01,Tier,a1,a2 C,"));
    assert_eq!(stands, "B,2024-03-01 C; B,2024-03-01 A,2024-03-01");
}
