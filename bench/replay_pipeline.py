"""A pandas pipeline over the demo's exports for one edition, with ten leaks among 22 columns. It writes train.csv."""

import pandas as pd

Tables = dict[str, pd.DataFrame]
EDITION, SHOW = "PackWorld 2025", "PackWorld"
CUTOFF = pd.Timestamp("2025-03-15")
STAMPS = {
    "Account": "CreatedDate",
    "AccountHistory": "CreatedDate",
    "Opportunity": "CreatedDate",
    "Invoice": "CreatedDate",
    "Survey": "CreatedDate",
    "floor_plan": "Date Assigned",
    "portal": "LoginTime",
    "outcomes": None,
}
LEAKS = {
    "later rows": ["deposits_120d", "sessions_90d", "stands_booked", "owner_changes"],
    "overwritten fields": ["stage", "contract_status", "loss_reason", "health_score", "spend_per_head"],
    "unsettled labels": ["area_churn"],
}


def read() -> Tables:
    """Every table gets a `time` column. An outcome's is its cutoff."""
    tables = {name: pd.read_csv(f"{name}.csv") for name in STAMPS}
    tables["outcomes"] = tables["outcomes"].query("Edition == @EDITION").copy()
    for name, stamp in STAMPS.items():
        tables[name]["time"] = pd.to_datetime(tables[name][stamp]).dt.tz_localize(None) if stamp else CUTOFF
    return tables


def make(tables: Tables) -> pd.DataFrame:
    def before(name: str, days: int = 0) -> pd.DataFrame:
        return tables[name][tables[name].time < CUTOFF + pd.Timedelta(days=days)]

    def since(rows: pd.DataFrame, days: int) -> pd.DataFrame:
        return rows[rows.time >= CUTOFF - pd.Timedelta(days=days)]

    account, changes = tables["Account"].set_index("Id"), tables["AccountHistory"]
    numbers = pd.Series(account.index, account.Exhibitor_No__c)
    stands = tables["floor_plan"].assign(AccountId=lambda rows: rows["Exhibitor No"].map(numbers))
    visits = before("portal").sort_values("time").groupby("AccountId")
    table = tables["outcomes"].set_index("AccountId")[["Edition", "Churned"]].copy()
    table["visits"], table["pages_mean"], table["pages_sd"] = visits.size(), visits.Pages.mean(), visits.Pages.std()
    table["recency"] = (CUTOFF - visits.time.max()).dt.days
    table["visits_180d"] = since(before("portal"), 180).groupby("AccountId").size()
    table["spend"] = before("Invoice").query("Edition__c == @EDITION").groupby("AccountId").Amount__c.sum()
    table["survey"] = before("Survey").query("Edition__c == @EDITION").groupby("AccountId").Score__c.mean()
    table["area"] = stands[(stands.Edition == EDITION) & (stands.time < CUTOFF)].groupby("AccountId").Area.sum()
    table["fit"] = before("AccountHistory").query("Field == 'Fit_Score__c'").groupby("AccountId").NewValue.last()
    table["price"] = table.spend / table.area
    table["spend_z"] = (table.spend - table.spend.mean()) / table.spend.std()
    table["area_rank"] = table.area.rank(pct=True)

    table["deposits_120d"] = since(before("Invoice", 60), 60).query("Type__c == 'Deposit'").groupby("AccountId").size()
    table["sessions_90d"] = since(before("portal", 60), 30).groupby("AccountId").size()
    table["stands_booked"] = stands[stands.Edition.str.startswith(SHOW, na=False)].groupby("AccountId").size()
    table["owner_changes"] = changes[changes.Field.str.startswith("Owner", na=False)].groupby("AccountId").size()
    deals = before("Opportunity").sort_values("time").groupby("AccountId").tail(1).set_index("AccountId")
    table["stage"], table["contract_status"] = deals.StageName, deals.Contract_Status__c
    table["loss_reason"], table["health_score"] = deals.Loss_Reason__c, account.Health_Score__c
    table["spend_per_head"] = table.spend / account.NumberOfEmployees
    table["area_churn"] = table.groupby("area").Churned.transform("mean")
    return table.sort_index()


if __name__ == "__main__":
    make(read()).to_csv("train.csv")
