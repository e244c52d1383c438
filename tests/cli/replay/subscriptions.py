"""Features of subscribers whose parent companies leave together: subscriptions.py COLUMN ..."""

import csv
import sys
from collections import defaultdict
from datetime import date, timedelta

with open("subscriptions.csv", newline="") as file:
    subscriptions = list(csv.DictReader(file))
families = defaultdict(list)
for row in subscriptions:
    families[row["parent"]].append(row)


def left(row: dict[str, str], by: date) -> bool:
    return "" < row["cancelled_at"] <= by.isoformat()


table = []
for cutoff in (date(2024, 3, 31), date(2024, 9, 30)):
    end = cutoff + timedelta(days=180)
    for row in subscriptions:
        if row["started_at"] <= cutoff.isoformat() and not left(row, cutoff):
            family = [other for other in families[row["parent"]] if other["started_at"] <= cutoff.isoformat()]
            siblings = [other for other in family if other is not row]
            columns = {
                "family_rate": sum(left(other, end) for other in family) / len(family),
                "siblings_gone_today": sum(left(other, date.max) for other in siblings),
                "siblings_leaving": sum(left(other, end) and not left(other, cutoff) for other in siblings),
                "siblings_gone": sum(left(other, cutoff) for other in siblings),
            }
            keys = {"account_id": row["account_id"], "cutoff": cutoff, "churned": int(left(row, end))}
            tenure = (cutoff - date.fromisoformat(row["started_at"])).days
            table.append(keys | {"tenure": tenure} | {name: columns[name] for name in sys.argv[1:]})

with open("t.csv", "w", newline="") as file:
    writer = csv.DictWriter(file, list(table[0]))
    writer.writeheader()
    writer.writerows(table)
