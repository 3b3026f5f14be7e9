"""The glossary's entries for terms that are not metrics. Their keys appear in URLs, so they never change."""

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
        "A table that counts the rows by true class and predicted class. With two classes, its cells are the "
        "true positives (TP), false positives (FP), false negatives (FN) and true negatives (TN).",
        "confusion-matrix",
    ),
    Concept(
        "overfitting",
        "Overfitting",
        "过拟合",
        "Fitting the noise in one sample, so that performance is worse on new data. Both a model and a "
        "tuned threshold can overfit.",
        "choosing-a-threshold",
    ),
    Concept(
        "threshold",
        "Decision threshold",
        "阈值",
        "The lowest score that is predicted positive, or “flagged”. Rows with tied scores always get the "
        "same prediction.",
        "confusion-matrix",
        "predicted positive if score ≥ threshold",
        ("cut-off", "operating point"),
    ),
    Concept(
        "positive_class",
        "Positive class",
        "正类",
        "The class that the model is meant to detect, such as spam or fraud. Swapping it with the negative "
        "class swaps false positives and false negatives.",
        "confusion-matrix",
    ),
    Concept(
        "baseline",
        "Baseline",
        "基线",
        "A reference to compare a model with, such as always predicting the majority class, or the model "
        "in use today. A metric is hard to interpret without one.",
        "accuracy-trap",
        aliases=("dummy classifier", "no skill"),
    ),
    Concept(
        "calibration",
        "Calibration",
        "概率校准",
        "How well predicted probabilities match observed frequencies: of the rows predicted 0.8, about 80% "
        "should be positive. It applies only to scores from 0 to 1 that sum to 1 over the classes. A model "
        "can rank well and still be poorly calibrated.",
        "calibration",
    ),
    Concept(
        "reliability_diagram",
        "Reliability diagram",
        "可靠性图",
        "A plot of the fraction of positives against the mean predicted probability, for bins of rows with "
        "similar scores. A calibrated model lies on the diagonal.",
        "calibration",
        aliases=("calibration curve", "calibration plot", "校准曲线"),
    ),
    Concept(
        "calibration_slope",
        "Calibration slope",
        "校准斜率",
        "The slope of a logistic regression of the true label on the predicted log-odds. The ideal is 1. "
        "Below 1 the probabilities are overconfident, and above 1 they are underconfident.",
        "",
        "logit P(positive) = a + slope × logit(score)",
    ),
    Concept(
        "calibration_intercept",
        "Calibration-in-the-large",
        "校准截距",
        "The intercept of a logistic regression of the true label on the predicted log-odds, with the slope "
        "fixed at 1. The ideal is 0. Below 0 the probabilities are too high, and above 0 they are too low.",
        "",
        "logit P(positive) = intercept + logit(score)",
        ("calibration intercept",),
    ),
    Concept(
        "platt_scaling",
        "Platt scaling",
        "Platt 缩放",
        "A recalibration method that fits a logistic regression to the model's scores, on held-out rows. "
        "With two parameters it needs little data, but it corrects only a shift or a stretch of the "
        "log-odds. If the slope is positive, the ranking and ROC AUC do not change.",
        "calibration",
        "p = 1 / (1 + exp(−(slope × x + intercept))), where x is logit(score) or a raw score",
        ("sigmoid calibration", "logistic calibration", "普拉特缩放"),
    ),
    Concept(
        "isotonic_regression",
        "Isotonic regression",
        "保序回归",
        "A recalibration method that fits the non-decreasing map from score to probability with the least "
        "squared error, on held-out rows. It can correct any distortion that preserves the order, but "
        "overfits a small calibration set. Its flat parts create ties, which can change ROC AUC.",
        "calibration",
        aliases=("isotonic calibration", "pool adjacent violators", "PAVA", "等渗回归"),
    ),
    Concept(
        "temperature_scaling",
        "Temperature scaling",
        "温度缩放",
        "A recalibration method for multiclass models that divides every logit by one number, the "
        "temperature T, fitted on held-out rows. T above 1 reduces overconfidence. The class with the "
        "highest score, and therefore accuracy, does not change.",
        "calibration",
        "p = softmax(logits / T)",
    ),
    Concept(
        "cost",
        "Misclassification cost",
        "误分类代价",
        "The total cost of the errors, given a cost per false positive and a cost per false negative. A cost "
        "may depend on the row, such as a payment's amount. A negative cost is a gain.",
        "choosing-a-threshold",
        "cost per false positive × FP + cost per false negative × FN",
        ("cost matrix", "cost-sensitive", "代价敏感"),
    ),
    Concept(
        "expected_cost",
        "Expected-cost rule",
        "最小期望代价决策",
        "Flag a row when that has the lower expected cost, given its probability p. With fixed costs this is "
        "one threshold. If a cost varies by row, such as a payment's amount, each row has its own threshold, "
        "which can cost less than any single one. The probabilities must be calibrated.",
        "choosing-a-threshold",
        "flag if p × cost per false negative ≥ (1 − p) × cost per false positive",
        ("Bayes minimum risk", "expected saving", "per-row rule", "最小风险贝叶斯决策"),
    ),
    Concept(
        "tuning_rows",
        "Validation set",
        "验证集",
        "The data that is used to make choices, such as the threshold. It is excluded from the reported "
        "result.",
        "choosing-a-threshold",
        aliases=("development set", "tuning set"),
    ),
    Concept(
        "test_rows",
        "Test set",
        "测试集",
        "Data that played no part in training or tuning, so it gives an unbiased estimate of performance on "
        "new data.",
        "choosing-a-threshold",
        aliases=("hold-out", "留出法"),
    ),
    Concept(
        "optimism",
        "Optimistic bias",
        "乐观偏差",
        "The amount by which a metric overstates performance when it is measured on the data that was used "
        "to tune the threshold.",
        "choosing-a-threshold",
        "metric on the data used for tuning − metric on new data",
        ("optimism", "selection bias"),
    ),
    Concept(
        "floor",
        "Minimum precision or recall",
        "带置信保证的下限",
        "A constraint on the threshold. With a confidence level such as 95%, the threshold is chosen so that "
        "the minimum holds in the population, not only in the sample, for 95% of samples. That safety margin "
        "lowers the other metric. A limit on specificity or the false positive rate works the same way.",
        aliases=("Learn then Test", "minimum precision", "minimum recall", "Neyman–Pearson classification"),
    ),
    Concept(
        "review_band",
        "Review band",
        "人工复核区间",
        "A range of scores just below the threshold. Rows in it are sent to a person to decide.",
        "",
        "review threshold ≤ score < threshold",
        ("reject option", "abstention"),
    ),
    Concept(
        "net_benefit",
        "Net benefit",
        "净获益",
        "True positives minus weighted false positives, per row. The weight is the odds of the threshold "
        "probability t, the risk at which you would act. Net benefit plotted against t is the decision "
        "curve.",
        "",
        "TP / rows − FP / rows × t / (1 − t)",
        ("decision curve", "决策曲线"),
    ),
    Concept(
        "lift",
        "Lift",
        "提升度",
        "The number of positives among the top-scoring rows, divided by the number expected in a random "
        "selection of the same size.",
        "",
        "precision / prevalence",
        ("gains chart",),
    ),
    Concept(
        "one_vs_rest",
        "One-vs-rest",
        "一对其余",
        "Treating one class as positive and all the others as negative, so that the class has its own "
        "threshold and curves.",
        aliases=("one-vs-all", "OvR"),
    ),
    Concept(
        "tolerance",
        "Tolerance",
        "容差",
        "The largest difference that does not matter in practice. In regression, it is the largest error "
        "that is acceptable. In a comparison, results within it are practically equivalent. Choose it from "
        "the application, not from the model's errors.",
    ),
    Concept(
        "interval",
        "Confidence interval",
        "置信区间",
        "A range computed from a sample. A 95% confidence interval contains the true value in 95% of "
        "samples. It accounts for sampling variation only, not for biased data or wrong labels.",
        "uncertainty",
        aliases=("CI", "95% CI", "margin of error"),
    ),
    Concept(
        "bootstrap",
        "Bootstrap",
        "自助法",
        "Resampling the rows with replacement many times. The metric's variation over the resamples "
        "estimates its variation over new samples.",
        aliases=("resampling",),
    ),
    Concept(
        "p_value",
        "p-value",
        "p 值",
        "The probability of a difference at least as large as the observed one, if there were no real "
        "difference. Below 0.05, the result is called statistically significant. A large p-value does not "
        "show that there is no difference: the sample may be too small.",
        aliases=("statistical significance", "显著性"),
    ),
    Concept(
        "paired_test",
        "Paired test",
        "配对检验",
        "A test that compares two models on the same rows, so that their shared sampling variation cancels "
        "out. Examples are DeLong's test for ROC AUC and McNemar's test for accuracy. Choose both "
        "thresholds by the same method, or the test also compares the thresholds.",
        aliases=("DeLong", "McNemar"),
    ),
    Concept(
        "multiple_comparisons",
        "Multiple comparisons",
        "多重比较",
        "When many groups or pairs of models are tested, some will look significant by chance. A correction "
        "such as Holm's method makes each test stricter to compensate.",
        aliases=("Holm", "multiple testing"),
    ),
    Concept(
        "unit",
        "Clustered data",
        "独立观测单位",
        "Data in which several rows come from one independent unit, such as several visits by one patient. "
        "Confidence intervals that treat those rows as independent are usually too narrow.",
        aliases=("independent unit", "cluster column", "repeated measures", "重复测量"),
    ),
    Concept(
        "group_gap",
        "Group disparity",
        "群体差异",
        "A difference between groups in selection rate, false positive rate, false negative rate or "
        "precision, at one threshold. If prevalence differs between the groups, an imperfect model cannot "
        "equalise all of these.",
        aliases=("fairness", "subgroup", "公平性"),
    ),
    Concept(
        "run",
        "Run",
        "单次实验",
        "One training of a method, with one random seed or cross-validation fold. A results table reports "
        "the mean and standard deviation over runs, because pooling their rows would hide that variation.",
        aliases=("seed", "fold", "cross-validation", "随机种子", "交叉验证"),
    ),
    Concept(
        "margin",
        "Non-inferiority margin",
        "容许差值",
        "The largest drop from a baseline model that a check accepts. A model fails if its drop exceeds the "
        "margin and is statistically significant. A cautious check is a non-inferiority test: the model "
        "fails unless its drop is shown to be within the margin.",
        aliases=("CI gate",),
    ),
    Concept(
        "weight",
        "Sample weight",
        "权重与频数",
        "A sample weight says how much a row matters. A count, or frequency weight, says how many identical "
        "rows it represents. Both give the same metric values, but different confidence intervals. Metrics "
        "that count pairs of rows need whole numbers.",
        aliases=("count", "frequency weight"),
    ),
    Concept(
        "leak",
        "Data leakage",
        "数据泄漏",
        "The model had access to the answer, through a feature that reveals the label or because test rows "
        "were in the training set. A nearly perfect result is the usual sign.",
        aliases=("target leakage",),
    ),
    Concept(
        "noise",
        "Noise points",
        "噪声点",
        "Rows that a clustering method such as DBSCAN assigns to no cluster, usually labelled -1. Excluding "
        "them tends to make the metrics optimistic.",
        aliases=("unclustered",),
    ),
)
CONCEPTS = {concept.key: concept for concept in _CONCEPTS}
