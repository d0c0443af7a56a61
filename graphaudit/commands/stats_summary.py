"""The sentences that interpret a graph's measures at the top of a `stats` report."""

from collections.abc import Mapping, Sequence

from graphaudit.commands.result import plural
from graphaudit.errors import quoted
from graphaudit.measures.chance import Chance, Lift
from graphaudit.measures.judgement import MIN_EDGES, Judgement

Metrics = Mapping[str, float | None]
_MIN_SHOWN_CHANCE = 0.005  # a lower chance level would print as 0.00
_FEATURES_CAVEAT = (
    "Neighbours' features may help a model all the same; graphaudit signal tests that."
)


def describe_classes(
    judgement: Judgement,
    metrics: Mapping[str, float],
    chance: Mapping[str, Chance],
    classes: Sequence[str],
) -> list[str]:
    """Interpret a graph's homophily, label informativeness and any rare class's lift."""
    h_adj, li_edge, edges = metrics["h_adj"], metrics["li_edge"], int(metrics["measured_edges"])
    if edges < MIN_EDGES:
        return [_too_few_edges(edges, f"h_adj {h_adj:z.2f}, LI {li_edge:.2f}")]
    homophily = _homophily_sentence(judgement, h_adj, chance["h_adj"], edges)
    information = _information_sentence(judgement, li_edge, chance["li_edge"])
    is_informative = judgement.information == "informative"
    sentences = [homophily, information]
    # Among several homophilous classes, a rare one is worth a sentence only if it stands out.
    is_usual = len(classes) > 2 and judgement.homophily == "homophilous"
    if judgement.lift is not None and not (
        is_usual and judgement.lift.own_share <= metrics["h_edge"]
    ):
        lift, is_binary = _lift_sentence(judgement.lift, classes), len(classes) == 2
        is_only_finding = judgement.homophily == judgement.information == "none"
        if judgement.lift.edges < MIN_EDGES or not (is_binary or is_only_finding):
            sentences.append(lift)
        elif not is_binary:
            sentences.insert(0, lift)
        elif judgement.homophily == "homophilous":
            sentences = [lift, homophily]
        else:  # with two classes, the overall measures describe the same pattern
            averages = f"h_adj ({h_adj:z.2f}) and LI ({li_edge:.2f}) are averages"
            sentences = [lift, f"{averages}, and understate that."]
    if judgement.misleads:
        sentences.append(
            f"h_edge ({metrics['h_edge']:.2f}) misleads here: shuffled labels would already give "
            f"{chance['h_edge'].mean:.2f}."
        )
    if not is_informative and judgement.lift is None:
        sentences.append(_FEATURES_CAVEAT)
    return sentences


def describe_multi_label(metrics: Metrics, undefined: Mapping[str, str]) -> list[str]:
    if (h_adj := metrics["h_adj"]) is None:
        return describe_without_classes(metrics, undefined)
    if (edges := int(metrics["measured_edges"] or 0)) < MIN_EDGES:
        return [_too_few_edges(edges, f"h_adj {h_adj:z.2f}")]
    pooled = [
        f"Pooled over the labels and corrected for chance, h_adj is {h_adj:z.2f}.",
        "That pooling is graphaudit's own extension.",
    ]
    if (jaccard := metrics["h_jaccard"]) is None:
        return pooled
    return [f"Linked nodes share {jaccard:.0%} of their labels on average (h_jaccard).", *pooled]


def describe_without_classes(metrics: Metrics, undefined: Mapping[str, str]) -> list[str]:
    """Interpret a graph whose h_adj is undefined, such as one with a regression target."""
    edges = int(metrics["measured_edges"] or 0)
    if (target := metrics.get("target_assortativity")) is None:
        reason = undefined.get("h_adj", "no edge joins two nodes")
        return [f"Homophily says nothing here: {reason}."]
    if edges < MIN_EDGES:
        return [_too_few_edges(edges, f"correlation {target:z.2f}")]
    return [f"The target's correlation across edges is {target:z.2f}."]


def _too_few_edges(edges: int, values: str) -> str:
    return f"Too few edges to tell ({values}): only {plural(edges, 'measured edge')}."


def _lift_sentence(lift: Lift, classes: Sequence[str]) -> str:
    return (
        f"The rare class {quoted(classes[lift.label])} keeps to itself: a neighbour of one of its "
        f"nodes is {lift.times:.1f} times as likely to be of that class as at random "
        f"({lift.own_share:.1%} against {lift.share:.1%})."
    )


def _homophily_sentence(judgement: Judgement, h_adj: float, chance: Chance, edges: int) -> str:
    value = f"(h_adj {h_adj:z.2f})"
    # Equal, independent edges would give an interval of at most 4 / sqrt(edges), and a mean near
    # 0. A much wider or lower one means that hubs hold many of the edges.
    is_uneven = chance.high - chance.low > 6 / edges**0.5 or chance.mean < -0.03 - 4 / edges
    few_nodes = ", as a few nodes hold many of them" if is_uneven else ""
    often = "about" if judgement.times is None else f"{judgement.times:.1f} times"
    return {
        "homophilous": f"Homophilous {value}: edges join like nodes much more often than at "
        "random.",
        "weak": f"Weakly homophilous {value}: like nodes link a little more often than at random.",
        "none": f"Not homophilous {value}: edges join like nodes {often} as often as at random.",
        "heterophilous": f"Heterophilous {value}: edges join unlike nodes more often than at "
        "random.",
        "unknown": f"Too few edges to tell {value}{few_nodes}: on these {edges} edges, shuffled "
        f"labels mostly give {chance.low:z.2f} to {chance.high:z.2f}.",
    }[judgement.homophily]


def _information_sentence(judgement: Judgement, li_edge: float, chance: Chance) -> str:
    level = f", where chance gives {chance.mean:.2f}" if chance.mean >= _MIN_SHOWN_CHANCE else ""
    value = f"(LI {li_edge:.2f}{level})"
    if judgement.information == "informative" and judgement.homophily != "homophilous":
        return f"Yet a neighbour's label is informative {value}: classes link in a pattern."
    return {
        "informative": f"A neighbour's label is informative {value}.",
        "little": f"A neighbour's label tells little about a node's {value}.",
        "none": f"On average, a neighbour's label tells next to nothing beyond chance {value}.",
        "unknown": f"What a neighbour's label tells cannot be told from chance (LI {li_edge:.2f}; "
        f"shuffled labels give up to {chance.high:.2f}).",
    }[judgement.information]
