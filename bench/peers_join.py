"""The peers' side of the join and audit benchmarks, one whole process each: peers_join.py JOB FOLDER"""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb

OFFSETS = [0, 15, 30, 45, 60, 90, 120]
ACCOUNT_FEATURES = ["fit_score", "employees", "partner_tier", "health_score", "owner"]
CATEGORIES = ["partner_tier", "owner", "stage", "contract_status"]
KEYS = ["AccountId", "Edition", "Churned"]


def load(folder: Path) -> duckdb.DuckDBPyConnection:
    """Reads each file once, with only the columns that are needed, and numbers the accounts."""
    db = duckdb.connect()
    db.execute("set preserve_insertion_order = false")

    def csv(name: str, *times: str) -> str:
        types = {column: "timestamp" for column in times}
        if "History" in name:
            types |= {"OldValue": "varchar", "NewValue": "varchar"}
        return f"read_csv('{folder}/{name}.csv'" + (f", types = {types})" if types else ")")

    db.execute(f"""
    create table edition as select Edition, "Show" as show_name, (Close + 1)::timestamp as closed
        from {csv("editions")};
    create table account as select row_number() over () as a, Id, Exhibitor_No__c, Fit_Score__c, NumberOfEmployees,
        Partner_Tier__c, Health_Score__c, OwnerId from {csv("Account")};
    create table cohort as select row_number() over () as r, a, AccountId, Edition, Churned, show_name, closed
        from {csv("outcomes")} join edition using (Edition) join account on Id = AccountId;
    create table account_log as select a, CreatedDate as written, Field, OldValue, NewValue
        from {csv("AccountHistory", "CreatedDate")} join account on account.Id = AccountId
        where Field <> 'created' and (Field <> 'Owner' or NewValue like '005%');
    create table deal as select row_number() over () as d, a, o.Id, CreatedDate as created, show_name, closed,
        StageName, Contract_Status__c from {csv("Opportunity", "CreatedDate")} o
        join account on account.Id = AccountId join edition on Edition = Edition__c;
    create table deal_log as select d, CreatedDate as written, Field, OldValue, NewValue
        from {csv("OpportunityFieldHistory", "CreatedDate")} join deal on deal.Id = OpportunityId;
    create table stand as select a, "Date Assigned" as created, show_name, closed, Area
        from {csv("floor_plan", "Date Assigned")} join edition using (Edition)
        join account on Exhibitor_No__c = "Exhibitor No";
    create table deposit as select a, CreatedDate as created, show_name, closed from {csv("Invoice", "CreatedDate")}
        join account on Id = AccountId join edition on Edition = Edition__c where Type__c = 'Deposit';
    create table survey as select a, CreatedDate as created, Edition__c, Score__c
        from {csv("Survey", "CreatedDate")} join account on Id = AccountId;
    create table portal as select a, LoginTime as created
        from {csv("portal", "LoginTime")} join account on Id = AccountId;
    """)
    # One row per value that a field held, so that each feature is a single ASOF join.
    for table, key, field, column in [
        ("account", "a", "Fit_Score__c", "Fit_Score__c"),
        ("account", "a", "NumberOfEmployees", "NumberOfEmployees"),
        ("account", "a", "Partner_Tier__c", "Partner_Tier__c"),
        ("account", "a", "Health_Score__c", "Health_Score__c"),
        ("account", "a", "Owner", "OwnerId"),
        ("deal", "d", "StageName", "StageName"),
        ("deal", "d", "Contract_Status__c", "Contract_Status__c"),
    ]:
        db.execute(f"""create table held_{column} as
            with changes as (from {table}_log where Field = '{field}'),
            firsts as (select {key}, arg_min_null(OldValue, written) as first from changes group by all)
            select {key}, written, NewValue as value from changes union all
            select t.{key}, timestamp '1970-01-01', if(firsts.{key} is null, {column}::varchar, first)
            from {table} t left join firsts using ({key})""")
    return db


def features(offset: int) -> str:
    not_renewal = "true" if offset > 0 else "(x.show_name <> c.show_name or x.closed <= c.closed)"
    held = [("Fit_Score__c", "a"), ("NumberOfEmployees", "a"), ("Partner_Tier__c", "a"), ("Health_Score__c", "a")]
    held += [("OwnerId", "a"), ("StageName", "d"), ("Contract_Status__c", "d")]
    joins = " ".join(
        f"asof left join held_{column} h{i} on h{i}.{key} = base.{key} and base.t > h{i}.written"
        for i, (column, key) in enumerate(held)
    )
    return f"""
    with c as materialized (select *, closed + interval {offset} day as t from cohort),
    latest as (select r, arg_max(d, created) as d from c join deal x using (a)
        where x.show_name = c.show_name and created < t and {not_renewal} group by r),
    stands as (select r, sum(Area) filter (x.closed = c.closed) as area, count(*) as n from c join stand x using (a)
        where x.show_name = c.show_name and created < t and {not_renewal} group by r),
    deposits as (select r, count(*) as n from c join deposit x using (a)
        where created >= t - interval 120 day and created < t and {not_renewal} group by r),
    sessions as (select r, count(*) as n from c join portal using (a)
        where created >= t - interval 90 day and created < t group by r),
    scores as (select r, arg_max(Score__c, created) as score from c join survey using (a)
        where Edition__c = Edition and created < t group by r),
    base as (from c left join latest using (r))
    select AccountId, Edition, Churned, h0.value::double as fit_score, h1.value::double as employees,
        h2.value as partner_tier, h3.value::double as health_score, h4.value as owner, h5.value as stage,
        h6.value as contract_status, score as survey_score, coalesce(area, 0)::double as area,
        coalesce(stands.n, 0) as stands_booked, coalesce(deposits.n, 0) as deposits_120d,
        coalesce(sessions.n, 0) as portal_sessions_90d
    from base {joins} left join stands using (r) left join deposits using (r)
    left join sessions using (r) left join scores using (r)"""


def sql_build(folder: Path) -> None:
    load(folder).execute(f"copy ({features(0)}) to '{folder}/peer.parquet'")


def sql_audit(folder: Path) -> None:
    """AUC at each offset for the model and each feature, deciles, and permutation importance."""
    import numpy as np
    import pandas as pd
    from sklearn.inspection import permutation_importance
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    db = load(folder)
    report: dict[str, Any] = {"drift": [], "features": [], "deciles": {}}
    for offset in OFFSETS:
        table = db.execute(features(offset)).df()
        churned = table["Churned"].to_numpy()
        test = table["Edition"].str.endswith("2025").to_numpy()
        base = churned[~test].mean()
        scores = {}
        for name in table.columns.drop(KEYS):
            if name in CATEGORIES:
                bins = pd.factorize(table[name])[0] + 1
            else:
                values = table[name].to_numpy(dtype=float, na_value=np.nan)
                edges = np.unique(np.nanquantile(values[~test], np.linspace(0.1, 0.9, 9)))
                bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
            rows, churners = (np.bincount(bins[~test], w, bins.max() + 1) for w in (None, churned[~test]))
            rates = (churners + 10 * base) / (rows + 10)
            scores[name] = np.log(rates / (1 - rates))[bins]
            report["deciles"][name] = rates.tolist()
        inputs = np.column_stack(list(scores.values()))
        model = LogisticRegression().fit(inputs[~test], churned[~test])
        report["drift"].append(roc_auc_score(churned[test], model.decision_function(inputs[test])))
        report["features"].append([roc_auc_score(churned[test], score[test]) for score in scores.values()])
        if offset == 0:
            sample = min(20_000, int(test.sum()))
            shuffled = permutation_importance(model, inputs[test], churned[test], scoring="roc_auc", max_samples=sample)
            report["importance"] = shuffled.importances_mean.tolist()
    (folder / "peer.json").write_text(json.dumps(report))


def timefence_features(folder: Path) -> list[Any]:
    import timefence

    def feature(name: str) -> Any:
        source = timefence.Source(folder / f"{name}.parquet", keys="AccountId", timestamp="written")
        return timefence.Feature(source, columns={"value": name}, name=name)

    return [feature(name) for name in ACCOUNT_FEATURES]


def timefence_build(folder: Path) -> None:
    import timefence

    labels = timefence.Labels(path=folder / "labels.parquet", keys="AccountId", label_time="cutoff", target="Churned")
    output = folder / "timefence.parquet"
    timefence.build(labels, timefence_features(folder), output, max_lookback="36500d", flatten_columns=True)


def timefence_audit(folder: Path) -> None:
    import timefence

    table, declared = folder / "timefence.parquet", timefence_features(folder)
    report = timefence.audit(table, declared, keys="AccountId", label_time="cutoff", max_lookback="36500d")
    (folder / "peer.json").write_text(json.dumps({"leaks": report.has_leakage}))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (sql_build, sql_audit, timefence_build, timefence_audit)}
    jobs[sys.argv[1]](Path(sys.argv[2]))
