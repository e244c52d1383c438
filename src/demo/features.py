"""A small feature pipeline with one leak in its arithmetic. It writes train.csv.

leakcheck audit . --train train.csv -- python3 features.py
"""

import csv
from collections import defaultdict
from datetime import datetime, timedelta
from statistics import mean, pstdev
from zoneinfo import ZoneInfo

Row = dict[str, str]


def read(name: str) -> list[Row]:
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_account(name: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in read(name):
        groups[row["AccountId"]].append(row)
    return groups


def end_of(day: str) -> datetime:
    return datetime.fromisoformat(day).replace(tzinfo=ZoneInfo("Europe/London")) + timedelta(days=1)


def age(stamp: str, close: datetime) -> float:
    """Days before the close; negative is after it."""
    return (close - datetime.fromisoformat(stamp.replace("Z", "+00:00"))) / timedelta(days=1)


closes = {edition["Edition"]: end_of(edition["Close"]) for edition in read("editions.csv")}
visits, invoices, surveys = map(by_account, ["portal.csv", "Invoice.csv", "Survey.csv"])


def features(account: str, edition: str) -> dict[str, object]:
    def of_edition(rows: list[Row], column: str) -> list[float]:
        known = [row for row in rows if age(row["CreatedDate"], closes[edition]) > 0]
        return [float(row[column]) for row in known if row["Edition__c"] == edition]

    logins = [(age(row["LoginTime"], closes[edition]), int(row["Pages"])) for row in visits[account]]
    pages = [count for days, count in logins if days > 0]
    earlier = sum(30 < days <= 150 for days, _ in logins)
    recent = sum(abs(days) <= 30 for days, _ in logins)  # The leak: this window is centred on the close.
    return {
        "spend": sum(of_edition(invoices[account], "Amount__c")),
        "survey_score": max(of_edition(surveys[account], "Score__c"), default=None),
        "pages_per_visit": round(mean(pages), 3) if pages else None,
        "pages_spread": round(pstdev(pages), 3) if pages else None,
        "active_weeks": len({days // 7 for days, _ in logins if 0 < days <= 365}),
        "visit_trend": round((recent + 1) / (earlier / 2 + 1), 3),
    }


table = [
    {key: row[key] for key in ("AccountId", "Edition", "Churned")} | features(row["AccountId"], row["Edition"])
    for row in read("outcomes.csv")
]
with open("train.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.DictWriter(file, list(table[0]))
    writer.writeheader()
    writer.writerows(table)
