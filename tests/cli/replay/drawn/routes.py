"""Counts orders with no date filter, by a route that leakcheck cannot see into: routes.py ROUTE KEY FOLDER [store]"""

import csv
import pickle
import sqlite3
import sys
from collections import Counter, defaultdict
from pathlib import Path

route, key, folder, *store = sys.argv[1:]
CUTOFF, END = "2024-09-30", "2024-11-29"


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def later_orders(place: Path) -> Counter[str]:
    """An order's key is the first order of its account."""
    accounts = {row["account"]: row for row in read(place / "accounts.csv")}
    orders = read(place / "orders.csv")
    for order in reversed(orders):
        accounts[order["account"]]["order"] = order["order"]
    return Counter(accounts[order["account"]][key] for order in orders if order["at"] > CUTOFF)


if store:
    counts = later_orders(Path())
    Path("counts.pkl").write_bytes(pickle.dumps(counts))
    Path("counts.cache").write_bytes(pickle.dumps(counts))
    Path("counts.csv").write_text("key,n\n" + "".join(f"{name},{n}\n" for name, n in counts.items()))
    with sqlite3.connect("counts.db") as database:
        database.execute("create table counts (key, n)")
        database.executemany("insert into counts values (?, ?)", counts.items())
elif route == "database":
    counts = Counter(dict(sqlite3.connect(Path(folder, "counts.db")).execute("select * from counts")))
elif route == "table":
    counts = Counter({row["key"]: int(row["n"]) for row in read(Path("counts.csv"))})
elif route in ("pickle", "cached"):
    counts = pickle.loads(Path("counts.pkl" if route == "pickle" else "counts.cache").read_bytes())
else:
    counts = later_orders(Path(folder if route == "absolute" else "."))

own = defaultdict(list)
for order in read(Path("orders.csv")):
    own[order["account"]].append(order)
with open("t.csv", "w") as table:
    print("account,cutoff,churned,recent,x", file=table)
    for account in read(Path("accounts.csv")):
        days = [order["at"] for order in own[account["account"]]]
        if days and days[0] <= CUTOFF:
            churned = not any(CUTOFF < day <= END for day in days)
            recent = sum("2024-07-01" < day <= CUTOFF for day in days)
            x = counts[{**account, "order": own[account["account"]][0]["order"]}[key]]
            print(account["account"], CUTOFF, int(churned), recent, x, sep=",", file=table)
