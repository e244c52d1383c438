"""scikit-uplift with LightGBM, as one whole process for the uplift benchmark: peers_uplift.py METHOD TRIAL OUT

Like `leakcheck uplift --held-out`, it scores every row by a model that never saw it, and judges the ranking.
"""

import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold
from sklift.metrics import qini_auc_score, uplift_at_k
from sklift.models import SoloModel, TwoModels


def main() -> None:
    method, source, output = sys.argv[1:]
    trial = pd.read_csv(source, engine="pyarrow")
    features, offered, stayed = trial.drop(columns=["offered", "churned"]), trial["offered"], 1 - trial["churned"]
    risk, effect = np.zeros(len(trial)), np.zeros(len(trial))
    for fitted, tested in StratifiedKFold(5, shuffle=True, random_state=0).split(features, 2 * offered + stayed):
        learner, other = LGBMClassifier(verbose=-1), LGBMClassifier(verbose=-1)
        model = TwoModels(learner, other) if method == "TwoModels" else SoloModel(learner)
        model.fit(features.iloc[fitted], stayed.iloc[fitted], offered.iloc[fitted])
        effect[tested] = model.predict(features.iloc[tested])
        risk[tested] = 1 - model.ctrl_preds_
    print(qini_auc_score(stayed, effect, offered), uplift_at_k(stayed, effect, offered, strategy="overall", k=0.2))
    trial.assign(risk=risk, effect=effect).to_csv(output, index=False)


if __name__ == "__main__":
    main()
