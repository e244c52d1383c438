//! What copies with twins hold, file by file.

use super::plan::{Change, CopyPlan, Renaming, Twin};
use super::twinner::Twinner;
use crate::cohort::{Case, load};
use crate::config::Config;
use crate::history::Needs;
use crate::values::as_cutoff;

const CONFIG: &str = "
    [outcomes]
    file = 'outcomes.csv'
    account = 'Id'
    cutoff = 'Day'
    churned = 'Lost'
    [tables.account]
    file = 'account.csv'
    id = 'Id'
    account = 'Id'
    history = [{ file = 'log.csv', id = 'Id', at = 'At', field = 'F', old = 'Old', new = 'New', since = 2020-01-01 }]
    [tables.stand]
    file = 'stand.csv'
    id = 'Stand'
    account = 'For'
    created = 'Made'
    append_only = true";
const FILES: [(&str, &str); 4] = [
    ("account.csv", "Id,Tier,Size,Note\nA1,a2,2,p\nA2,b2,2,q\nA3,c2,2,r\n"),
    ("log.csv", "Id,At,F,Old,New\nA1,2024-03-01,Tier,a1,a2\nA2,2024-03-01,Tier,b1,b2\nA1,2024-06-01,Size,1,2\n"),
    ("stand.csv", "Stand,For,Made\nS1,A1,2024-01-01\nS2,A1,2024-03-01\nS3,A2,2024-03-01\nS4,A3,2024-03-01\n"),
    ("outcomes.csv", "Id,Day,Lost\nA1,2024-02-01,0\nA2,2024-02-01,1\nA3,2024-02-01,0\nA1,2024-09-01,1\n"),
];

/// The data rows of each file, and the twin that each id in the accounts' file names. `make` is told of A1 in February.
fn written(make: impl Fn(&Twinner, Case) -> CopyPlan) -> ([Vec<String>; 4], Vec<u32>) {
    let [folder, out] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    FILES.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let config = Config::parse(CONFIG, &folder.path().join("leakcheck.toml")).unwrap();
    let dataset = load(&config, Needs::Replay, false).unwrap();
    let twinner = Twinner::new(&config, &dataset).unwrap();
    let plan = make(&twinner, Case::at(0, as_cutoff(config.time("2024-02-01", "").unwrap())));
    let (copy, ids) = twinner.copy(&plan, &|_| false).unwrap();
    copy.write(&config.files, out.path()).unwrap();
    let rows = |name| {
        Vec::from_iter(std::fs::read_to_string(out.path().join(name)).unwrap().lines().skip(1).map(String::from))
    };
    let files = FILES.map(|(name, _)| rows(name));
    let twins = files[0].iter().map(|row| ids.find(&row[..2])).collect();
    (files, twins)
}

fn beside_control(change: Change) -> CopyPlan {
    CopyPlan {
        twins: [Change::Nothing, change].map(|change| Twin { account: 0, change }).into(),
        ..CopyPlan::default()
    }
}

#[test]
fn a_rewound_twin_borrows_its_keys_and_has_no_future() {
    let ([accounts, log, stands, outcomes], twins) = written(|_, case| beside_control(Change::Rewind(case)));
    let id = &accounts[1][..2];
    assert!(["A2", "A3"].contains(&id) && twins == [0, 1]);
    assert_eq!(accounts, ["A1,a2,2,p".into(), format!("{id},a1,1,p")]);
    assert!(log.len() == 2 && log.iter().all(|row| row.starts_with("A1,")));
    let own = Vec::from_iter(stands.iter().filter(|row| !row.contains(",A1,")));
    assert!(stands.len() == 3 && own.len() == 1 && own[0].ends_with(&format!("{id},2024-01-01")), "{stands:?}");
    assert!(!["S1,", "S2,"].contains(&&own[0][..3]), "{stands:?}");
    assert!(outcomes.len() == 3 && outcomes[1].starts_with(&format!("{id},2024-02-01,")));
}

#[test]
fn one_source_is_rewound_alone() {
    let only = |name: &str| {
        let plan = |twinner: &Twinner, case: Case| {
            let changed = twinner.changed(&case);
            let names = Vec::from_iter(changed.iter().map(|&source| twinner.name(source)));
            assert_eq!(names, ["account.Tier", "account.Size", "stand.*", "outcomes"]);
            beside_control(Change::RewindOnly(case, changed[names.iter().position(|own| own == name).unwrap()]))
        };
        let ([accounts, log, stands, _], _) = written(plan);
        (accounts[1][3..].to_string(), log.len(), stands.len())
    };
    assert_eq!(only("account.Size"), ("a2,1,p".into(), 3, 4));
    assert_eq!(only("stand.*"), ("a2,2,p".into(), 4, 3));
}

#[test]
fn only_unknown_cells_are_exchanged() {
    let ([accounts, ..], _) = written(|_, case| beside_control(Change::Exchange(case, None)));
    assert!(accounts[0] == "A1,a2,2,p" && ["a2,2,q", "a2,2,r"].contains(&&accounts[1][3..]), "{accounts:?}");
}

#[test]
fn keys_are_renamed_alike_in_every_file() {
    let twins = Vec::from_iter((0..3).map(|account| Twin { account, change: Change::Nothing }));
    let plan = CopyPlan { twins, renaming: Some(Renaming { one_in: 1 }), ..CopyPlan::default() };
    let ([accounts, log, stands, outcomes], twins) = written(|_, _| plan.clone());
    let id = &accounts[0][..2];
    assert!(id != "A1" && twins == [0, 1, 2]);
    assert!(log[0].starts_with(id) && outcomes[0].starts_with(id) && &stands[0][3..5] == id && &stands[0][..2] != "S1");
}
