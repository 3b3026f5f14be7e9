"""The records of the metrics for generated text."""

import math
from dataclasses import replace
from operator import methodcaller
from typing import Any

from metrics.catalogue.record import Metric
from metrics.text import BleuCounts, EmbeddingScores, ExactMatches, RougeScores, TokenLoss


def _record(key: str, summary: type, **fields: Any) -> Metric:
    usual: dict[str, Any] = {"range": (0, 1), "direction": "higher", "unit": "share", "lesson": "bleu-rouge"}
    return Metric(key=key, tasks=("text",), reads={summary: methodcaller("score", key)}, **usual | fields)


def _relative(of: Metric, key: str, **fields: Any) -> Metric:
    """A metric that differs from another in a few fields, and is read from the same summary."""
    reads = dict.fromkeys(of.reads, methodcaller("score", key))
    return replace(replace(of, key=key, reads=reads, aliases=(), headline=()), **fields)


def _with_both_sides(f: Metric, matched: str, units: str) -> tuple[Metric, ...]:
    """An F-measure, then the precision and the recall that it is made of."""
    precision = _relative(
        f,
        f"{f.key}_precision",
        name=f"{f.name} precision",
        chinese=f"{f.chinese} 精确率",
        formula=f"{matched} / {units} in the output",
        meaning=f"How much of the output is found in the reference, by {f.name}'s way of matching.",
        use="To see whether a system pads its output or adds things of its own.",
        pitfall="A very short output can score 1 while it leaves nearly everything out.",
    )
    recall = _relative(
        f,
        f"{f.key}_recall",
        name=f"{f.name} recall",
        chinese=f"{f.chinese} 召回率",
        formula=f"{matched} / {units} in the reference",
        meaning=f"How much of the reference is found in the output, by {f.name}'s way of matching.",
        use="To see whether a system leaves things out, when the outputs have a fixed length.",
        pitfall="A longer output tends to score higher, whatever else it says.",
    )
    return f, precision, recall


_BLEU = _record(
    "bleu",
    BleuCounts,
    name="BLEU",
    chinese="双语评估替补",
    formula="brevity penalty × (p₁ × p₂ × p₃ × p₄)^(1/4), where pₙ = matched n-grams / output n-grams",
    meaning="How many of the outputs' runs of one to four tokens are in the references, less for brevity.",
    use="To compare translation systems on the same references, over a whole test set.",
    pitfall="It counts wording, not meaning: a negation scores higher than a good paraphrase. "
    "Scores with different tokenisers or references cannot be compared.",
    chance="Near 0 for unrelated text.",
    aliases=("BLEU-4", "sacreBLEU", "corpus BLEU", "bilingual evaluation understudy"),
    headline=("text",),
)
_SHORTER_BLEUS = tuple(
    _relative(
        _BLEU,
        f"bleu_{order}",
        name=f"BLEU-{order}",
        chinese=f"{chinese}元 BLEU",
        formula=f"brevity penalty × {mean}, where pₙ = matched n-grams / output n-grams",
        meaning=f"BLEU that looks only at {runs}.",
        use="For outputs too short to have runs of four tokens, such as captions and short answers.",
        pitfall="It sees less of the word order than BLEU does, and usually comes out higher.",
        chance="Low for unrelated text, though common words match by luck.",
    )
    for order, chinese, mean, runs in (
        (1, "一", "p₁", "single tokens"),
        (2, "二", "√(p₁ × p₂)", "runs of one and two tokens"),
        (3, "三", "∛(p₁ × p₂ × p₃)", "runs of one to three tokens"),
    )
)
_BREVITY_PENALTY = _record(
    "brevity_penalty",
    BleuCounts,
    name="Brevity penalty",
    chinese="简短惩罚",
    formula="min(1, exp(1 − reference tokens / output tokens))",
    meaning="What BLEU is multiplied by when the outputs are shorter than the references. 1 is no penalty.",
    use="To tell whether a low BLEU comes from wrong words or from too few.",
    pitfall="It compares total lengths, so long outputs can hide short ones.",
    chance="1 for any text that is long enough.",
    unit="number",
    aliases=("BP", "长度惩罚"),
)
_EXACT_MATCH = _record(
    "exact_match",
    ExactMatches,
    name="Exact match",
    chinese="完全匹配率",
    formula="outputs equal to a reference / outputs",
    meaning="The share of outputs that are a reference, letter for letter.",
    use="For short answers with one right form, such as names, dates and transliterations.",
    pitfall="A capital letter or a full stop makes an answer as wrong as nonsense.",
    chance="Near 0.",
    aliases=("EM", "精确匹配"),
    headline=("text",),
)
_ROUGE_1 = _record(
    "rouge_1",
    RougeScores,
    name="ROUGE-1",
    chinese="一元 ROUGE",
    formula="2 × matched words / (words in the output + words in the reference), averaged over rows",
    meaning="How many words an output and its reference share.",
    use="To see whether a summary covers the same ground as its reference.",
    pitfall="Word order counts for nothing: swap the subject and the object, and it still scores 1.",
    chance="Low for unrelated text, though common words match by luck.",
    aliases=("ROUGE", "rouge1", "ROUGE-N", "unigram overlap"),
    headline=("text",),
)
_ROUGE_2 = _record(
    "rouge_2",
    RougeScores,
    name="ROUGE-2",
    chinese="二元 ROUGE",
    formula="2 × matched word pairs / (pairs in the output + pairs in the reference), averaged over rows",
    meaning="How many pairs of neighbouring words an output and its reference share.",
    use="To compare summaries by their phrasing as well as their words.",
    pitfall="A text of one word has no pairs, so it scores 0 even when it is right.",
    chance="Near 0 for unrelated text.",
    aliases=("rouge2", "bigram overlap"),
    headline=("text",),
)
_ROUGE_L = _record(
    "rouge_l",
    RougeScores,
    name="ROUGE-L",
    chinese="最长公共子序列 ROUGE",
    formula="2 × longest common subsequence / (words in the output + words in the reference), "
    "averaged over rows",
    meaning="How many words an output and its reference share in the same order, with gaps allowed.",
    use="For one score of overlap that respects order and works on texts of any length.",
    pitfall="A synonym earns nothing, and an added 'not' costs almost nothing.",
    chance="Low for unrelated text, though common words match by luck.",
    aliases=("rougeL", "LCS", "longest common subsequence", "最长公共子序列"),
    headline=("text",),
)
_ROUGE_LSUM = _relative(
    _ROUGE_L,
    "rouge_lsum",
    name="ROUGE-Lsum",
    chinese="摘要级 ROUGE-L",
    formula="ROUGE-L, with each line of the reference matched against every line of the output",
    meaning="ROUGE-L for texts of several sentences, whatever the order of the sentences.",
    use="For summaries written with one sentence on each line.",
    pitfall="Only a line break ends a sentence. Without line breaks it equals ROUGE-L.",
    aliases=("rougeLsum", "summary-level ROUGE"),
)
_PERPLEXITY = _record(
    "perplexity",
    TokenLoss,
    name="Perplexity",
    chinese="困惑度",
    formula="exp(−Σ ln p(token) / tokens)",
    range=(1, math.inf),
    direction="lower",
    unit="number",
    meaning="How many equally likely tokens a language model was in effect choosing among at each step.",
    use="To compare language models on the same text, or to find outputs that read oddly.",
    pitfall="It knows nothing of the reference, and dull or repeated text scores well. "
    "Models with different vocabularies cannot be compared.",
    chance="The size of the vocabulary, for a model that guesses evenly.",
    lesson="perplexity",
    aliases=("PPL",),
    headline=("text",),
)
_SIMILARITY = _record(
    "similarity",
    EmbeddingScores,
    name="Similarity",
    chinese="语义相似度",
    formula="cosine(mean vector of the reference, mean vector of the output), averaged over rows",
    range=(-1, 1),
    unit="number",
    meaning="How close the two texts are as wholes, in the eyes of a pretrained model.",
    use="To see whether an output is on the same subject, even in other words.",
    pitfall="A mean forgets who did what: a swap of subject and object scores nearly 1.",
    chance="Well above 0 for unrelated text. How far depends on the model.",
    lesson="beyond-overlap",
    aliases=("cosine similarity", "embedding similarity", "semantic similarity", "余弦相似度"),
    on_request=True,
)
_PEARSON = _relative(
    _SIMILARITY,
    "similarity_pearson",
    name="Similarity (Pearson)",
    chinese="皮尔逊相似度",
    formula="correlation(mean vector of the reference, mean vector of the output), averaged over rows",
    meaning="Similarity with each vector centred on its own mean first.",
    use="For embeddings whose values share a large offset, which would push every cosine towards 1.",
)
_BERTSCORE = _relative(
    _SIMILARITY,
    "bertscore",
    name="BERTScore",
    chinese="BERT 分数",
    formula="2 × P × R / (P + R), where P and R average each token's best cosine in the other text",
    meaning="How well each token of one text finds a token of like meaning in the other.",
    use="When a right answer may use other words than the reference.",
    pitfall="Scores crowd near the top, and a negation still beats a paraphrase. "
    "Compare only scores from the same model and layer.",
    aliases=("BERTScore F1", "BERT score"),
)
_MOVERSCORE = _relative(
    _SIMILARITY,
    "moverscore",
    name="MoverScore",
    chinese="词移分数",
    formula="1 / (1 + least cost of moving the reference's tokens onto the output's), averaged over rows",
    range=(0, 1),
    meaning="How little the tokens of one text must move, in the model's space, to become the other's.",
    use="Like BERTScore, when one token should not be able to stand in for many.",
    pitfall="Its versions have different scales. This one is MoverScore v2, unigram.",
    chance="About 0.5 for unrelated text.",
    aliases=("MoverScore v2", "word mover's distance", "earth mover's distance", "WMD", "词移距离"),
)

RECORDS: tuple[Metric, ...] = (
    _BLEU,
    *_SHORTER_BLEUS,
    _BREVITY_PENALTY,
    *_with_both_sides(_ROUGE_1, "matched words", "words"),
    *_with_both_sides(_ROUGE_2, "matched word pairs", "pairs"),
    *_with_both_sides(_ROUGE_L, "longest common subsequence", "words"),
    *_with_both_sides(_ROUGE_LSUM, "words in the lines' common subsequences", "words"),
    _EXACT_MATCH,
    _PERPLEXITY,
    _SIMILARITY,
    _PEARSON,
    *_with_both_sides(_BERTSCORE, "Σ each token's best cosine in the other text", "tokens"),
    _MOVERSCORE,
)
