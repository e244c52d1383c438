//! What happens to rows that were edited, deleted, moved or made later.

use crate::support::{Folder, Run, cells, logged};

const CONFIG: &str = "leakcheck.toml";
const DEALS: &str = "[tables.deal]\nfile = 'deal.csv'\nid = 'Id'\naccount = 'Account'\ncreated = 'Made'";
const HISTORY: &str = "[[tables.deal.history]]\nfile = 'log.csv'\nid = 'Id'\nat = 'At'\nsince = 2020-01-01";
const LOG: &str = "field = 'Field'\nold = 'Old'\nnew = 'New'";

/// The data rows of a file as of 1 March 2024, joined by spaces.
fn rewound(folder: &Folder, file: &str) -> String {
    if !folder.path("out").exists() {
        folder.run("rewind --at 2024-03-01 -o out").expect(0);
    }
    folder.read(&format!("out/{file}")).lines().skip(1).collect::<Vec<_>>().join(" ")
}

#[test]
fn deleted_moved_unlinked_and_later_rows() {
    let folder = Folder::with(&[
        (CONFIG, &format!("{DEALS}\nmodified = 'Edited'\ndeleted = 'Gone'\n{HISTORY}\n{LOG}")),
        (
            "deal.csv",
            "Id,Account,Made,Edited,Gone,Stage
            1,A,2024-01-01,2024-05-01,Yes,Open
            2,B,2024-01-01,2024-04-01,No,Open
            3,,2024-01-01,2024-04-01,No,Lost
            4,A,2024-04-01,2024-04-01,No,Open
            5,A,2024-01-01,2024-02-01,Yes,Open
            6,A,2024-01-01,2024-04-01,No,Open",
        ),
        (
            "log.csv",
            "Id,At,Field,Old,New
            2,2024-04-01,Account,A,B
            3,2024-02-01,Stage,New,Open
            3,2024-04-01,Stage,Open,Lost
            6,2024-02-10,Gone,false,true
            6,2024-04-01,Gone,true,false
            9,2024-05-01,Stage,Open,Won",
        ),
    ]);
    let expected = [
        "1,A,2024-01-01,2024-01-01,No,Open",
        "2,A,2024-01-01,2024-01-01,No,Open",
        "3,,2024-01-01,2024-02-01,No,Open",
        "5,A,2024-01-01,2024-02-01,Yes,Open",
        "6,A,2024-01-01,2024-02-10,Yes,Open",
    ];
    assert_eq!(rewound(&folder, "deal.csv"), expected.join(" "));
    assert_eq!(rewound(&folder, "log.csv"), "3,2024-02-01,Stage,New,Open 6,2024-02-10,Gone,false,true");
}

#[test]
fn a_record_that_only_its_versions_have_is_restored() {
    let folder = Folder::with(&[
        (CONFIG, &format!("{DEALS}\n{HISTORY}\nuntil = 'Until'")),
        ("deal.csv", "Id,Account,Made,Stage\n1,A,25/01/2024,Won\n\nExported by the sales team on Monday"),
        (
            "log.csv",
            "Id,Account,Made,Stage,At,Until,_fivetran_active
            1,A,2024-01-25,Open,2024-01-25,2024-04-01,false
            1,A,2024-01-25,Won,2024-04-01,9999-12-31,true
            2,B,2024-01-26,Open,2024-01-26,2024-05-01,false
            3,B,2024-01-26,Open,2024-01-26,2024-02-01,false",
        ),
    ]);
    assert_eq!(
        rewound(&folder, "deal.csv"),
        "1,A,25/01/2024,Open 2,B,26/01/2024,Open  Exported by the sales team on Monday"
    );
    let versions = cells(&rewound(&folder, "log.csv").replace(' ', "\n"));
    let ends: Vec<String> = versions.iter().map(|version| version[5..].join(",")).collect();
    assert_eq!(ends, ["9999-12-31,true", "9999-12-31,true", "2024-02-01,false"]);
}

#[test]
fn a_column_that_cannot_be_rebuilt_is_blank_in_every_row_and_named() {
    let folder = Folder::with(&[
        (
            CONFIG,
            &format!("{DEALS}\nmodified = 'Edited'\nignore = ['Due']\n[tables.note]\nfile = 'note.csv'\naccount = 'A'"),
        ),
        (
            "deal.csv",
            "Id,Account,Made,Edited,Due,\n1,A,2024-01-01,2024-01-02,03/04/2025,\n2,B,2024-01-01,2024-06-01,NULL,",
        ),
        ("note.csv", "A\nB\nB"),
    ]);
    folder.run("rewind --at 2024-03-01 -o out").expect(0).says(&["deal.Due is blank in every row", "2 rows of note"]);
    assert_eq!(rewound(&folder, "deal.csv"), "1,A,2024-01-01,2024-01-02,NULL, 2,B,2024-01-01,2024-01-01,NULL,");
}

#[test]
fn a_log_that_two_tables_share_and_a_table_in_several_files() {
    let account = HISTORY.replace("deal", "account");
    let config = format!(
        "{DEALS}\n{HISTORY}\n{LOG}\n[tables.account]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'\n{account}\n{LOG}"
    );
    let folder = Folder::with(&[
        (CONFIG, &config.replace("deal.csv", "deals/*.csv")),
        ("deals/1.csv", "Id,Account,Made,Stage\n1,A,2024-01-01,Won"),
        ("deals/2.csv", "Stage,Made,Id,Account\nWon,2024-01-01,2,A\nWon,2024-04-01,3,A"),
        ("a.csv", "Id,Tier\nA,Gold"),
        (
            "log.csv",
            "Id,At,Field,Old,New
            A,2024-02-01,Tier,,Tin
            1,2024-02-02,Stage,Open,Won
            A,2024-05-01,Tier,Tin,Gold
            2,2024-05-01,Stage,Open,Won",
        ),
    ]);
    assert_eq!(
        ["deals/1.csv", "deals/2.csv", "a.csv", "log.csv"].map(|file| rewound(&folder, file)),
        ["1,A,2024-01-01,Won", "Open,2024-01-01,2,A", "A,Tin", "A,2024-02-01,Tier,,Tin 1,2024-02-02,Stage,Open,Won"]
    );
}

#[test]
fn later_stored_snapshots_are_gone() {
    let folder = Folder::copy_of("fixtures/stored");
    folder.run("snapshot --at 2024-06-01").expect(0);
    assert_eq!(cells(&rewound(&folder, "account.csv").replace(' ', "\n")).len(), 2);
    assert_eq!(std::fs::read_dir(folder.path("out/snapshots")).unwrap().count(), 1);
    folder.append(CONFIG, "[features]\ncity = { table = 'account', column = 'City' }");
    let cities: Vec<String> =
        cells(&folder.read("out/account.csv"))[1..].iter().map(|row| row[..2].join(",")).collect();
    assert_eq!(cities.join(" "), folder.build("--at 2024-03-01"));
}

#[test]
fn an_edition_holds_back_on_site_rebooking_as_the_join_does() {
    let folder = Folder::copy_of("fixtures/expo");
    let calendar = cells(&folder.read("editions.csv"));
    let (edition, close) =
        (&calendar[2][0], &calendar[2][calendar[0].iter().position(|name| name == "Close").unwrap()]);
    let run = Run::of(folder.command("rewind -o out --edition").arg(edition));
    run.expect(0);
    folder.run(&format!("rewind -o dated --at {close}")).expect(0);
    assert!(folder.read("out/floor_plan.csv").lines().count() < folder.read("dated/floor_plan.csv").lines().count());
    assert!(!folder.path("out/outcomes.csv").exists());

    folder.write("out/outcomes.csv", folder.read("outcomes.csv"));
    let [joined, again] = [".", "out"].map(|from| {
        let rows = cells(&folder.run(&format!("build {from} -o -")).expect(0).stdout);
        let names = ["AccountId", "stage", "contract_status", "stands_booked", "health_score", "portal_sessions_90d"];
        let columns = names.map(|name| rows[0].iter().position(|other| other == name).unwrap());
        rows.iter()
            .filter(|row| row[1] == *edition)
            .map(|row| columns.map(|column| row[column].clone()))
            .collect::<Vec<_>>()
    });
    assert!(joined.len() > 100 && joined == again);
}

#[test]
fn what_cannot_be_done_is_refused_and_leaves_nothing() {
    let folder = logged("A,b", "A,2024-06-01,Tier,a,b");
    folder.run("rewind -o out").refuses(&["--at or --edition"]);
    folder.run("rewind --at soon -o out").refuses(&["--at", "`soon`"]);
    folder.run("rewind --edition Expo -o out").refuses(&["no edition `Expo`", "[editions]"]);
    folder.run("rewind --at 2024-03-01 -o log.csv").refuses(&["already exists"]);
    folder.write("inner/leakcheck.toml", folder.read(CONFIG).replace("file = '", "file = '../"));
    folder.run("rewind inner --at 2024-03-01 -o out").refuses(&["../account.csv", "outside"]);
    assert_eq!(std::fs::read_dir(folder.path(".")).unwrap().count(), 4);
}
