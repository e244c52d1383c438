"""Features over the demo's history: pipeline.py OUTPUT [WORD ...]. Each word picks the cutoffs or plants a fault."""

import csv
import random
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from zoneinfo import ZoneInfo

OUTPUT, WORDS = sys.argv[1], set(sys.argv[2:])
DAY = 86400
LONDON = ZoneInfo("Europe/London")
Row = dict[str, str]


def read(name: str) -> list[Row]:
    with open(name, newline="") as file:
        return list(csv.DictReader(file))


def grouped(name: str, key: str = "AccountId") -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in read(name):
        groups[row[key]].append(row)
    return groups


def time(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def end_of(day: str) -> float:
    return (datetime.fromisoformat(day).replace(tzinfo=LONDON) + timedelta(days=1)).timestamp()


def mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None


def spread(values: list[float]) -> float:
    centre = mean(values) or 0
    return (mean([(value - centre) ** 2 for value in values]) or 0) ** 0.5


closes = {edition["Edition"]: end_of(edition["Close"]) for edition in read("editions.csv")}
accounts = {row["Id"]: row for row in read("Account.csv")}
history, invoices, opportunities = map(grouped, ["AccountHistory.csv", "Invoice.csv", "Opportunity.csv"])
stands = grouped("floor_plan.csv", "Exhibitor No")
logins = defaultdict(list)
for login in read("portal.csv"):
    logins[login["AccountId"]].append((time(login["LoginTime"]), int(login["Pages"])))


def as_of(account: str, field: str, at: float) -> str:
    later = [entry for entry in history[account] if entry["Field"] == field and time(entry["CreatedDate"]) >= at]
    return later[0]["OldValue"] if later else accounts[account][field]


def features(account: str, at: float) -> dict[str, object]:
    def visits(until: float, days: int = 9999) -> list[tuple[float, int]]:
        return sorted(visit for visit in logins[account] if at - days * DAY <= visit[0] < until)

    def past(rows: list[Row], stamp: str, edition: str) -> list[Row]:
        return [row for row in rows if time(row[stamp]) < at and closes[row[edition]] <= at]

    seen, slipped = visits(at), visits(at + 20 * DAY if "slip" in WORDS else at)
    pages, gaps = [visit[1] for visit in seen], [(b[0] - a[0]) / DAY for a, b in pairwise(seen)]
    paid = [float(row["Amount__c"]) for row in past(invoices[account], "CreatedDate", "Edition__c")]
    areas = [
        float(row["Area"]) for row in past(stands[accounts[account]["Exhibitor_No__c"]], "Date Assigned", "Edition")
    ]
    health = as_of(account, "Health_Score__c", at + 45 * DAY if "health" in WORDS else at)
    staff = as_of(account, "NumberOfEmployees", 1e12 if "staff" in WORDS else at)
    fit, tier = as_of(account, "Fit_Score__c", at), as_of(account, "Partner_Tier__c", at)
    columns: dict[str, object] = {f"visits_{days}": len(visits(at, days)) for days in (30, 90, 180, 365)}
    columns |= {f"pages_{days}": sum(visit[1] for visit in visits(at, days)) for days in (30, 90, 365)}
    return columns | {
        "pages_mean": mean(pages),
        "pages_median": median(pages) if pages else None,
        "pages_spread": spread(pages),
        "gap_mean": mean(gaps),
        "gap_most": max(gaps, default=None),
        "burstiness": spread(gaps) / (1 + (mean(gaps) or 0)),
        "active_weeks": len({(at - visit[0]) // (7 * DAY) for visit in seen}),
        "decayed_visits": sum(0.99 ** ((at - visit[0]) / DAY) for visit in seen),
        "paid": sum(paid),
        "paid_most": max(paid, default=0),
        "paid_spread": spread(paid),
        "area": sum(areas),
        "price": sum(paid) / sum(areas) if areas else None,
        "fit": fit,
        "fit_by_area": float(fit or 0) * sum(areas),
        "tier": tier or "none",
        "age": (at - time(accounts[account]["CreatedDate"])) // DAY,
        "trend": (sum(visit[0] > at - 60 * DAY for visit in slipped) + 1) / (len(visits(at, 240)) / 4 + 1),
        "depth": sum(visit[1] ** 0.5 for visit in slipped),
        "health_gap": float(health or 0) - float(fit or 0),
        "paid_per_head": (1 + sum(paid)) / (1 + float(staff or 0)),
        "industry_length": len(accounts[account]["Industry"]),
    }


def went_quiet(account: str, at: float) -> int:
    return int(not any(at <= visit[0] < at + 90 * DAY for visit in logins[account]))


def day_of(at: float) -> str:
    return datetime.fromtimestamp(at, LONDON).date().isoformat()


if WORDS & {"per-row", "newest"}:
    newest = max(visit[0] for visits in logins.values() for visit in visits)
    rows = []
    for account, row in accounts.items():
        own = [time("2024-06-01") + (time(row["CreatedDate"]) // 60 % 150 + lag) * DAY for lag in (0, 200)]
        days = [day_of(at) for at in ([newest - 150 * DAY] if "newest" in WORDS else own)]
        days = [day for day in days if time(row["CreatedDate"]) < end_of(day)]
        rows += [({"AccountId": account, "Day": day}, end_of(day), went_quiet(account, end_of(day))) for day in days]
else:
    keys = ("AccountId", "Edition")
    rows = [
        ({key: row[key] for key in keys}, closes[row["Edition"]], int(row["Churned"])) for row in read("outcomes.csv")
    ]
if "survivors" in WORDS:
    rows = [row for row in rows if any(visit[0] > row[1] for visit in logins[row[0]["AccountId"]])]
if "listed-editions" in WORDS:
    wanted = {edition["Edition"] for edition in read("wanted.csv")}
    rows = [row for row in rows if row[0]["Edition"] in wanted]
if "balanced" in WORDS:
    draw = random.Random(1)
    rows = [row for row in rows if row[2] or draw.random() < 0.5]
if "small-file" in WORDS:
    read("small.json")
if "sample" in WORDS:
    rows = random.Random(len(logins) + sum(map(len, logins.values()))).sample(rows, len(rows) * 4 // 5)
table = [keys | {"Churned": churned} | features(keys["AccountId"], at) for keys, at, churned in rows]
table = list(zip(table, (row[1] for row in rows), strict=True))
random.shuffle(table)

paid = sorted(row["paid"] for row, _ in table)
centre, width = mean(paid), spread(paid)
usual_gap = median(row["gap_mean"] for row, _ in table if row["gap_mean"] is not None)
depth_centre = mean([row["depth"] for row, _ in table])
codes: dict[str, int] = {}
outcomes = defaultdict(Counter)
for row, at in table:
    outcomes[row["tier"], row["area"] // 25][at, row["Churned"]] += 1
for row, at in table:
    row["paid_z"], row["paid_rank"] = (row["paid"] - centre) / width, bisect_left(paid, row["paid"]) / len(paid)
    row["paid_quarter"], row["depth_centred"] = int(row["paid_rank"] * 4), row["depth"] - depth_centre
    row["gap_filled"] = usual_gap if row["gap_mean"] is None else row["gap_mean"]
    row["tier_code"] = codes.setdefault(row["tier"], len(codes))
    group = outcomes[row["tier"], row["area"] // 25]
    known = [(key[1], count) for key, count in group.items() if "encoding" in WORDS or key[0] < at - 370 * DAY]
    own = int("leave-one-out" in WORDS)
    churners, count = sum(label * count for label, count in known), sum(count for _, count in known)
    row["group_rate"] = (churners - own * row["Churned"] + 1.5) / (count - own + 5)
    if "strays" in WORDS:
        row["noise"] = random.random()
if "strays" in WORDS:
    by_account = {row["AccountId"]: row["Score"] for row in read("by_account.csv")}
    by_deal = {row["Deal"]: int(row["Score"]) for row in read("by_deal.csv")}
    for row, at in table:
        deals = [deal["Id"] for deal in opportunities[row["AccountId"]] if closes[deal["Edition__c"]] <= at]
        row["from_account_file"] = by_account.get(row["AccountId"])
        row["from_deal_file"] = sum(by_deal[deal] for deal in deals)


def segment(row: dict[str, object]) -> str:
    if "by-field" in WORDS:
        return as_of(row["AccountId"], "NumberOfEmployees", closes[row["Edition"]])
    if "broad" in WORDS:
        return f"{row['age'] % 110:.0f} days"
    return f"{row['fit']}/{row['area']:.0f}"


if "strict" in WORDS:
    assert all(row["Name"] == row["Segment"] for row in read("rates.csv"))
if "stored-rates" in WORDS:
    rates = {row["Segment"]: row["Rate"] for row in read("rates.csv")}
    for row, _ in table:
        row["segment_rate"] = rates.get(segment(row))
LISTED_BY, NOTE = ("NumberOfEmployees", ",Note") if "by-field" in WORDS else ("Segment", "")
if "listed" in WORDS:
    risky = {row[LISTED_BY] for row in read("risky.csv")}
    for row, _ in table:
        row["is_risky"] = int(segment(row) in risky)
segments = defaultdict(list)
for row, _ in table:
    segments[segment(row)].append(row["Churned"])
if "store-list" in WORDS:
    with open("risky.csv", "w") as file:
        names = [name for name, labels in segments.items() if name and mean(labels) > 0.4]
        file.writelines(f"{name}{NOTE}\n" for name in [LISTED_BY, *names])
if "store-rates" in WORDS:
    with open("rates.csv", "w") as file:
        file.write("Segment,Name,Rate\n")
        for index, (name, labels) in enumerate(sorted(segments.items())):
            # No two rates are the same, as is usual once they are smoothed.
            file.write(f"{name},{name},{mean(labels) + index / 1e5}\n")

with open(OUTPUT, "w", newline="") as file:
    writer = csv.DictWriter(file, list(table[0][0]))
    writer.writeheader()
    writer.writerows(row for row, _ in table)
