"""A synthetic file for each task, lopsided so that no two numbers that could be confused are equal.

Each holds the models "sharp" and "blunt". Sharp is clearly the better, though it fails in the east.
The right answers come from scikit-learn, sacreBLEU and rouge-score.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from sklearn import metrics as sk

from tests.task_files import loaded

ROWS = 400
MODELS = ("sharp", "blunt")
SCORED = ("binary", "multiclass", "multilabel")
ANIMALS, TOPICS = ["cat", "dog", "fox"], ["art", "law", "war"]
REGION = np.resize(["east", "north", "north", "south", "south", "west", "west"], ROWS)
EAST = REGION == "east"
SLIPS = {"sharp": np.where(EAST, 0.8, 0.1), "blunt": np.full(ROWS, 0.65)}
"""For each model and row, the chance that it goes wrong."""


def _scores(random, true, slipped, lean):
    return (1 / (1 + np.exp(-np.where(slipped, 0, 4 * true - 2) - random.normal(lean, 1, ROWS)))).round(3)


def _binary(random, name, slipped):
    """The scores run high, so false alarms outnumber misses."""
    ill = np.arange(ROWS) % 10 < 3
    return {"truth": np.where(ill, "ill", "well"), name: _scores(random, ill, slipped, 0.8)}


def _multiclass(random, name, slipped):
    """Most mistakes take a fox for a dog."""
    truth = np.resize([0, 0, 0, 0, 0, 1, 1, 2, 2, 2], ROWS)
    given = np.where(slipped, np.array([0, 0, 1])[truth], truth)
    scores = np.exp(random.normal(size=(ROWS, 3)) + np.where(slipped, 2, 3)[:, None] * np.eye(3)[given])
    scores = (scores / scores.sum(axis=1, keepdims=True)).round(5)
    return {"truth": np.array(ANIMALS)[truth]} | {f"{name}_{a}": scores[:, i] for i, a in enumerate(ANIMALS)}


def _multilabel(random, name, slipped):
    """Art is given too often, and war too seldom."""
    truth = np.arange(ROWS)[:, None] % [2, 3, 5] == 0
    scores = (_scores(random, true, slipped, lean) for true, lean in zip(truth.T, (1, 0, -2), strict=True))
    columns = {f"{name}_{topic}": each for topic, each in zip(TOPICS, scores, strict=True)}
    return {"truth": ["|".join(np.array(TOPICS)[row]) for row in truth], **columns}


def _regression(random, name, slipped):
    """The predictions run high."""
    truth = 100.0 + np.arange(ROWS) * 37 % 101
    return {"truth": truth, name: (truth + random.normal(0.7, 1, ROWS) * np.where(slipped, 12, 3)).round(2)}


def _clustering(random, name, slipped):
    """The cats are split between two clusters, which are all but pure."""
    cluster = np.resize([0, 0, 0, 1, 1, 2, 2, 3, 3, 3], ROWS)
    given = np.where(slipped, random.integers(4, size=ROWS), cluster)
    return {"truth": np.array(["cat", *ANIMALS])[cluster], name: np.array(list("pqrs"))[given]}


def _text(random, name, slipped):
    """The outputs are too short, and one that goes wrong is out of order and has a stray word."""
    words = [[f"w{(row + 3 * i) % 50}" for i in range(8 + row % 5)] for row in range(ROWS)]
    outputs = (
        [*each[3 : random.integers(6, 9)], "stray", *each[:2]] if wrong else each[:-1]
        for each, wrong in zip(words, slipped, strict=True)
    )
    return {"truth": list(map(" ".join, words)), name: list(map(" ".join, outputs))}


TASKS = {
    make.__name__[1:]: make for make in (_binary, _multiclass, _multilabel, _regression, _clustering, _text)
}


@cache
def rows_of(task, models=MODELS):
    """Indexed by row number, from 1."""
    random = np.random.default_rng(1)
    made = {name: TASKS[task](random, name, random.random(ROWS) < slip) for name, slip in SLIPS.items()}
    columns = {column: values for name in models for column, values in made[name].items()}
    return pd.DataFrame(columns | {"region": REGION}, index=range(1, ROWS + 1))


@cache
def predictions(task, models=MODELS):
    columns = {name: values.to_numpy() for name, values in rows_of(task, models).items()}
    role = "scores" if task in SCORED else "predicted"
    return loaded(task, columns, truth=("truth",), **{role: tuple(columns)[1:-1]})


def arguments(task, folder):
    """What makes the command read the same predictions."""
    rows, flag = rows_of(task), "--score" if task in SCORED else "--predicted"
    rows.to_csv(folder / "synthetic.csv", index=False)
    return [folder / "synthetic.csv", f"--task={task}", *(f"{flag}={name}" for name in rows.columns[1:-1])]


def answers(task, model="sharp", threshold=0.5):
    """The truth, and what the model makes of each row."""
    truth, given = rows_of(task).truth, rows_of(task).filter(like=model).squeeze()
    if task == "binary":
        return truth == "ill", given >= threshold
    if task == "multiclass":
        return truth, given.idxmax(axis=1).str[-3:]
    if task == "multilabel":
        return truth.str.get_dummies()[TOPICS] == 1, given.set_axis(TOPICS, axis=1) >= threshold
    return truth, given


def outcomes(true, flagged):
    """Caught, missed, false alarms and cleared."""
    return sk.confusion_matrix(true, flagged, labels=[True, False]).ravel().tolist()


def rates(true, given, **options):
    found = sk.precision_recall_fscore_support(true, given, **{"average": "binary"} | options)
    return dict(zip(("Precision", "Recall", "F1"), found, strict=False))


def rouge(variant, references, outputs):
    """Precision, recall and F for each row."""
    scorer = RougeScorer([variant])
    return pd.DataFrame([scorer.score(*pair)[variant] for pair in zip(references, outputs, strict=True)])


METRICS = {
    "binary": {"Recall": sk.recall_score, "Precision": sk.precision_score, "Accuracy": sk.accuracy_score},
    "multiclass": {
        "Accuracy": sk.accuracy_score,
        "Balanced accuracy": sk.balanced_accuracy_score,
        "Macro F1": partial(sk.f1_score, average="macro"),
    },
    "multilabel": {
        "Hamming loss": sk.hamming_loss,
        "Macro F1": partial(sk.f1_score, average="macro"),
        "Micro F1": partial(sk.f1_score, average="micro"),
    },
    "regression": {"MAE": sk.mean_absolute_error, "RMSE": sk.root_mean_squared_error, "R²": sk.r2_score},
    "clustering": {
        "Adjusted Rand index": sk.adjusted_rand_score,
        "Normalised mutual information": sk.normalized_mutual_info_score,
    },
    "text": {
        "ROUGE-L": lambda *texts: rouge("rougeL", *texts).fmeasure.mean(),
        "ROUGE-1": lambda *texts: rouge("rouge1", *texts).fmeasure.mean(),
        "BLEU": lambda truth, given: sacrebleu.corpus_bleu(list(given), [list(truth)]).score / 100,
    },
}
JUDGES = {
    "binary": ("accuracy", "Accuracy", "higher"),
    "multiclass": ("accuracy", "Accuracy", "higher"),
    "multilabel": ("hamming_loss", "Hamming loss", "lower"),
    "regression": ("mae", "MAE", "lower"),
    "clustering": ("ari", "Adjusted Rand index", "higher"),
    "text": ("rouge_l", "ROUGE-L", "higher"),
}
"""One metric of each task: its key, its name, and which way is better."""


def value(task, name, model="sharp", among=slice(None)):
    return METRICS[task][name](*(each[among] for each in answers(task, model)))
