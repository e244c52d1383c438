"""Generates the speed benchmark's inputs: the demo portfolio, exported again as Data Loader would."""

import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

FEATURES = """
[features]
fit_score = { table = "account", column = "Fit_Score__c" }
employees = { table = "account", column = "NumberOfEmployees" }
partner_tier = { table = "account", column = "Partner_Tier__c" }
health_score = { table = "account", column = "Health_Score__c" }
owner = { table = "account", column = "OwnerId" }
"""
MORE_FEATURES = """\
stage = { table = "opportunity", column = "StageName", scope = "show" }
contract_status = { table = "opportunity", column = "Contract_Status__c", scope = "show" }
survey_score = { table = "survey", column = "Score__c", scope = "edition" }
area = { table = "floor_plan", column = "Area", agg = "sum", scope = "edition" }
stands_booked = { table = "floor_plan", agg = "count", scope = "show" }
deposits_120d = { table = "invoice", agg = "count", days = 120, where = { Type__c = "Deposit" } }
portal_sessions_90d = { table = "portal", agg = "count", days = 90 }
"""
ORDERS = """
[tables.orders]
file = "orders.parquet"
account = "customer"
created = "placed"
append_only = true
[model]
file = "train.parquet"
account = "customer"
cutoff = "cutoff"
target = "churned"
"""
ACCOUNT_FIELDS = {
    "fit_score": "Fit_Score__c",
    "employees": "NumberOfEmployees",
    "partner_tier": "Partner_Tier__c",
    "health_score": "Health_Score__c",
    "owner": "Owner",
}


def as_data_loader(path: Path, order: str, history: bool) -> None:
    """Quotes every cell, sorts by time rather than by account, and gives a log its own columns."""
    own = """printf('017Dm%010dAAA', row_number() over ()) as "Id", 'false' as "IsDeleted",
             '005Dm0000000001IAA' as "CreatedById", 'Text' as "DataType","""
    source = path.rename(path.with_suffix(".plain"))
    duckdb.sql(f"""copy (select {own if history else ""} columns(*) from
        (select coalesce(columns(*), '') from read_csv('{source}', all_varchar = true) order by {order}))
        to '{path}' (header, force_quote *)""")
    source.unlink()


def portfolio(binary: Path, folder: Path, accounts: int) -> None:
    """Writes twelve.toml and five.toml, and ready-split Parquet for timefence."""
    subprocess.run([binary, "demo", folder, "--accounts", str(accounts), "--force"], check=True, capture_output=True)
    for name in ["Account", "AccountHistory", "Opportunity", "OpportunityFieldHistory", "Invoice", "Survey"]:
        as_data_loader(folder / f"{name}.csv", '"CreatedDate"', history="History" in name)
    as_data_loader(folder / "portal.csv", '"LoginTime"', history=False)
    # UTC and no renewal_start keep the peers' SQL short; rows made on site are still left out.
    skipped = ("timezone", "rules", "renewal_start", "treated")
    lines = (folder / "leakcheck.toml").read_text().split("[features]")[0].splitlines(keepends=True)
    config = "".join(line for line in lines if not line.startswith(skipped))
    (folder / "twelve.toml").write_text(config + FEATURES + MORE_FEATURES)
    (folder / "five.toml").write_text(config.split("[tables.opportunity]")[0] + FEATURES)
    duckdb.sql(f"""copy (select AccountId, Edition, (Close + 1)::timestamp as cutoff, Churned
        from '{folder}/outcomes.csv' join '{folder}/editions.csv' using (Edition)) to '{folder}/labels.parquet'""")
    duckdb.sql(f"create or replace temp table log as from read_csv('{folder}/AccountHistory.csv', all_varchar = true)")
    for feature, field in ACCOUNT_FIELDS.items():
        column = "OwnerId" if field == "Owner" else field
        duckdb.sql(f"""copy (
            with changes as (select AccountId, CreatedDate::timestamp as written, OldValue, NewValue from log
                             where Field = '{field}' and (Field <> 'Owner' or NewValue like '005%')),
            firsts as (select AccountId, arg_min_null(OldValue, written) as first from changes group by all)
            select AccountId, written, NewValue as value from changes union all
            select Id, CreatedDate::timestamp, if(firsts.AccountId is null, {column}, first)
            from read_csv('{folder}/Account.csv', all_varchar = true) left join firsts on Id = firsts.AccountId
        ) to '{folder}/{feature}.parquet'""")


def flat_table(path: Path, rows: int, columns: int) -> None:
    """Measurements, counts and categories, with one flag that is set only for churners."""
    random = np.random.default_rng(1)
    table = pd.DataFrame({f"x{i}": random.normal(size=rows).round(4) for i in range(columns * 6 // 10)})
    churned = random.random(rows) < 1 / (1 + np.exp(1 - 0.3 * table.iloc[:, :8].sum(axis=1)))
    for i in range(columns * 2 // 10):
        table[f"n{i}"] = random.poisson(3, rows)
    for i in range(columns - len(table.columns) - 1):
        table[f"c{i}"] = random.choice([f"level {level}" for level in range(5 + 5 * i)], rows)
    table["note"] = (churned & (random.random(rows) < 0.98)).astype(int)
    table["churned"] = churned.astype(int)
    table.to_csv(path, index=False)


def orders(folder: Path, accounts: int, each: int, *, untraceable: int = 0, own_cutoffs: bool = False) -> None:
    """Orders over two years, and train.parquet: four columns of them, one read a month late, and some arithmetic."""
    folder.mkdir()
    day = "hash(i, k) % 90" if own_cutoffs else "0"
    duckdb.sql(f"""copy (select 'A' || i as customer, round(1 + hash(i, n, 1) % 9000 / 100, 2) as total,
        'P' || hash(i, n, 2) % 400 as product,
        timestamp '2023-01-01' + to_seconds(hash(i, n) % (63e6 * (0.5 + hash(i) % 50 / 100))::int) as placed
        from range({accounts}) a(i), range({each}) b(n) order by placed) to '{folder}/orders.parquet'""")
    mixes = "".join(f", spend / (orders + {n + 1}) + sin(products + {n}) as mix{n}" for n in range(untraceable))
    duckdb.sql(f"""copy (select *{mixes} from (
        select customer, cutoff, (max(placed) < cutoff + interval 60 day)::int as churned,
            count(*) filter (placed < cutoff and placed >= cutoff - interval 90 day) as orders,
            sum(total) filter (placed < cutoff) as spend,
            count(distinct product) filter (placed < cutoff) as products,
            sum(total) filter (placed < cutoff + interval 30 day) as late_spend
        from (select 'A' || i as customer, timestamp '2023-10-01 12:00' + to_days((k * 90 + {day})::int)
                + to_seconds(({day}) * (hash(i) % 400)) as cutoff from range({accounts}) a(i), range(3) b(k))
        join '{folder}/orders.parquet' using (customer) group by 1, 2)) to '{folder}/train.parquet'""")
    (folder / "leakcheck.toml").write_text(ORDERS)
