"""The glossary's terms that are not metrics."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Concept:
    key: str
    name: str
    chinese: str
    meaning: str
    lesson: str = ""
    formula: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.key, self.name, self.chinese, *self.aliases


_CONCEPTS = (
    Concept(
        "confusion_matrix",
        "Confusion matrix",
        "混淆矩阵",
        "The rows counted by their truth and by the model's answer. For two classes, its cells are TP, FP, "
        "FN and TN.",
        "confusion-matrix",
    ),
    Concept(
        "overfitting",
        "Overfitting",
        "过拟合",
        "Fitting the luck of the rows at hand, so that new rows go worse. A model can do it, and so can a "
        "threshold.",
        "choosing-a-threshold",
    ),
    Concept(
        "threshold",
        "Threshold",
        "阈值",
        "The score from which a row is flagged. Tied scores move together.",
        "confusion-matrix",
        "flagged where score ≥ threshold",
        ("cut-off", "operating point"),
    ),
    Concept(
        "positive_class",
        "Positive class",
        "正类",
        "The class that the model looks for. Swap it, and a miss becomes a false alarm.",
        "confusion-matrix",
    ),
    Concept(
        "baseline",
        "Baseline",
        "基线",
        "What you get without the model, such as always answering the commonest class, or with the model "
        "in use today. A number means little until it stands beside one.",
        "accuracy-trap",
        aliases=("yardstick", "no skill"),
    ),
    Concept(
        "calibration",
        "Calibration",
        "概率校准",
        "Whether a probability means what it says: of the rows given 0.8, four in five should be positive. "
        "It can be asked only of scores from 0 to 1, whose classes sum to 1. A model can rank well and be "
        "badly calibrated.",
        "calibration",
    ),
    Concept(
        "reliability_diagram",
        "Reliability diagram",
        "可靠性图",
        "Rows with like scores form a group. Each group's mean score goes across, and its share of "
        "positives up. Calibrated probabilities lie on the diagonal.",
        "calibration",
        aliases=("calibration curve", "calibration plot", "校准曲线"),
    ),
    Concept(
        "calibration_slope",
        "Calibration slope",
        "校准斜率",
        "The slope of a logistic fit of the outcome on the scores' log-odds. 1 is right. Under 1 the "
        "probabilities are overconfident, and over 1 underconfident.",
        "",
        "logit P(positive) = a + slope × logit(score)",
    ),
    Concept(
        "calibration_intercept",
        "Calibration intercept",
        "校准截距",
        "The shift in log-odds that the scores need, with the slope held at 1. 0 is right. Under 0 they "
        "are too high, and over 0 too low.",
        "",
        "logit P(positive) = intercept + logit(score)",
        ("calibration-in-the-large",),
    ),
    Concept(
        "cost",
        "Cost",
        "误分类代价",
        "What the mistakes come to, once a miss and a false alarm each have a price. A price may depend on "
        "the row, as with a payment's amount. A negative price is a gain.",
        "choosing-a-threshold",
        "price of a false alarm × FP + price of a miss × FN",
        ("cost matrix", "cost-sensitive", "代价敏感"),
    ),
    Concept(
        "tuning_rows",
        "Tuning rows",
        "验证集",
        "The rows that choose the threshold. They are kept out of the result that is reported.",
        "choosing-a-threshold",
        aliases=("validation set", "development set"),
    ),
    Concept(
        "test_rows",
        "Test rows",
        "测试集",
        "Rows that had no part in any choice, so that the result on them is a fair guess at the result on "
        "new ones.",
        "choosing-a-threshold",
        aliases=("test set", "hold-out", "留出法"),
    ),
    Concept(
        "optimism",
        "Optimism",
        "乐观偏差",
        "How much a result flatters when it is measured on the rows that chose the threshold.",
        "choosing-a-threshold",
        "result where it was tuned − result on new rows",
        ("selection bias",),
    ),
    Concept(
        "floor",
        "Floor with confidence",
        "带置信保证的下限",
        "A threshold chosen so that the true precision or recall, and not only the sample's, is at least a "
        "given value in 95% of samples, say. It gives up some of the other rate for that.",
        aliases=("Learn then Test", "precision floor", "recall floor"),
    ),
    Concept(
        "review_band",
        "Review band",
        "人工复核区间",
        "The doubtful rows just under the threshold, which go to a person to decide.",
        "",
        "review from ≤ score < threshold",
        ("reject option", "abstention"),
    ),
    Concept(
        "net_benefit",
        "Net benefit",
        "净获益",
        "Catches per row, less false alarms weighted by the odds of the risk t at which one would act. "
        "Drawn against t, it is the decision curve.",
        "",
        "TP / rows − FP / rows × t / (1 − t)",
        ("decision curve", "决策曲线"),
    ),
    Concept(
        "lift",
        "Lift",
        "提升度",
        "How many times as many positives the top of the ranking holds as the same number of rows picked "
        "at random.",
        "",
        "precision / share of positives",
        ("gains chart",),
    ),
    Concept(
        "one_vs_rest",
        "One against the rest",
        "一对其余",
        "One class is taken as positive and all the others as negative, so that it has a threshold and "
        "curves of its own.",
        aliases=("one-vs-rest", "OvR"),
    ),
    Concept(
        "tolerance",
        "Tolerance",
        "容差",
        "How far a predicted quantity may be from the truth and still be close enough. It must come from "
        "the use, and never from the model's own errors.",
    ),
    Concept(
        "interval",
        "Confidence interval",
        "置信区间",
        "A range worked out from a sample, by a method that holds the true value in 95% of samples. It "
        "allows for the luck of the draw, and for nothing else.",
        "uncertainty",
        aliases=("CI", "95% interval", "margin of error"),
    ),
    Concept(
        "bootstrap",
        "Bootstrap",
        "自助法",
        "Draw the rows again, with replacement, many times. How much the metric moves shows how much it "
        "would move on another sample.",
        aliases=("resampling",),
    ),
    Concept(
        "p_value",
        "p-value",
        "p 值",
        "How often luck alone would give a gap at least as large as the one seen, if there were none. A "
        "large p does not show that there is none: the rows may be too few.",
        aliases=("significance", "显著性"),
    ),
    Concept(
        "paired_test",
        "Paired test",
        "配对检验",
        "Two models are compared on the same rows, so that the luck that they share cancels out. DeLong's "
        "test does this for AUC, and McNemar's for accuracy. Choose both thresholds in the same way, or "
        "the test compares those as well.",
        aliases=("DeLong", "McNemar"),
    ),
    Concept(
        "multiple_comparisons",
        "Multiple comparisons",
        "多重比较",
        "Among many groups or pairs of models, one will stand out by luck. A correction such as Holm's "
        "asks more of each, to allow for the search.",
        aliases=("Holm",),
    ),
    Concept(
        "unit",
        "Unit",
        "独立观测单位",
        "What is independent when the rows are not: the patient behind several visits, say. Intervals that "
        "count rows and not units tend to be too narrow.",
        aliases=("clustered data", "repeated measures", "重复测量"),
    ),
    Concept(
        "group_gap",
        "Gap between groups",
        "群体差异",
        "How a group's share flagged, false positive rate, miss rate or precision differs from the others' "
        "at one threshold. Where the groups' shares of positives differ, an imperfect model cannot make "
        "them all equal.",
        aliases=("fairness", "disparity", "subgroup", "公平性"),
    ),
    Concept(
        "run",
        "Run",
        "单次实验",
        "One training of a method, under one seed or fold. A results table gives the mean and the standard "
        "deviation over runs; pooling their rows would hide that spread.",
        aliases=("seed", "fold", "cross-validation", "随机种子", "交叉验证"),
    ),
    Concept(
        "margin",
        "Margin of a check",
        "容许差值",
        "The loss against a baseline model that a check puts up with. A model fails where its loss exceeds "
        "the margin and is beyond chance. A cautious check is a non-inferiority test: it fails unless the "
        "loss is shown to be within the margin.",
        aliases=("CI gate",),
    ),
    Concept(
        "weight",
        "Weight and count",
        "权重与频数",
        "A weight says how much a row matters, and a count how many rows it stands for. They give the same "
        "values, but different intervals. Metrics that count pairs of rows need whole numbers.",
        aliases=("sample weight", "frequency"),
    ),
    Concept(
        "leak",
        "Leak",
        "数据泄漏",
        "The model has seen the answer, through a feature that gives it away or a test row that it was "
        "trained on. A result that is nearly perfect is the usual sign.",
        aliases=("data leakage",),
    ),
    Concept(
        "noise",
        "Noise",
        "噪声点",
        "Rows that a clustering method puts in no cluster, often marked -1. Leaving them out tends to "
        "flatter it.",
        aliases=("unclustered",),
    ),
)
CONCEPTS = {concept.key: concept for concept in _CONCEPTS}
