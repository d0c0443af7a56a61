"""The plain-language reading of a graph's measures. It speaks of neighbours' labels only."""

from collections.abc import Mapping, Sequence

from graphaudit.commands.result import plural
from graphaudit.errors import quoted
from graphaudit.measures.chance import Chance, Lift
from graphaudit.measures.judgement import FEWEST_EDGES, Judgement

_BEYOND_LABELS = "Neighbours' features may help a model all the same; graphaudit signal tests that."


def describe_without_classes(
    figures: Mapping[str, float | None], undefined: Mapping[str, str]
) -> list[str]:
    """The reading where h_adj is undefined."""
    edges = int(figures["measured_edges"] or 0)
    if (target := figures.get("target_assortativity")) is None:
        return [f"Homophily says nothing here: {undefined['h_adj']}."]
    if edges < FEWEST_EDGES:
        return [_too_few(edges, f"correlation {target:z.2f}")]
    return [f"The target's correlation across edges is {target:z.2f}."]


def describe_multi_label(
    figures: Mapping[str, float | None], undefined: Mapping[str, str]
) -> list[str]:
    if (h_adj := figures["h_adj"]) is None:
        return describe_without_classes(figures, undefined)
    if (edges := int(figures["measured_edges"] or 0)) < FEWEST_EDGES:
        return [_too_few(edges, f"h_adj {h_adj:z.2f}")]
    return [
        f"Linked nodes share {figures['h_jaccard']:.0%} of their labels on average (h_jaccard).",
        f"Pooled over the labels and corrected for chance, h_adj is {h_adj:z.2f}.",
        "That pooling is graphaudit's own extension.",
    ]


def describe_classes(
    found: Judgement,
    figures: Mapping[str, float],
    chance: Mapping[str, Chance],
    classes: Sequence[str],
) -> list[str]:
    h_adj, li_edge, edges = figures["h_adj"], figures["li_edge"], int(figures["measured_edges"])
    if edges < FEWEST_EDGES:
        return [_too_few(edges, f"h_adj {h_adj:z.2f}, LI {li_edge:.2f}")]
    homophily = _homophily(found, h_adj, chance["h_adj"], edges)
    information = _information(found, li_edge, chance["li_edge"])
    is_informative = found.information == "informative"
    sentences = [homophily, information]
    # Among several homophilous classes, a rare one is worth a sentence only if it stands out.
    is_usual = len(classes) > 2 and found.homophily == "homophilous"
    if found.lift is not None and not (is_usual and found.lift.own_share <= figures["h_edge"]):
        lift, is_binary = _lift(found.lift, classes), len(classes) == 2
        is_only_finding = found.homophily == found.information == "none"
        if found.lift.edges < FEWEST_EDGES or not (is_binary or is_only_finding):
            sentences.append(lift)
        elif not is_binary:
            sentences.insert(0, lift)
        elif found.homophily == "homophilous":
            sentences = [lift, homophily]
        else:  # with two classes, the overall measures describe the same pattern
            averages = f"h_adj ({h_adj:z.2f}) and LI ({li_edge:.2f}) are averages"
            sentences = [lift, f"{averages}, and understate that."]
    if found.misleads:
        sentences.append(
            f"h_edge ({figures['h_edge']:.2f}) misleads here: shuffled labels would already give "
            f"{chance['h_edge'].mean:.2f}."
        )
    if not is_informative and found.lift is None:
        sentences.append(_BEYOND_LABELS)
    return sentences


def _too_few(edges: int, figures: str) -> str:
    return f"Too few edges to tell ({figures}): only {plural(edges, 'measured edge')}."


def _lift(lift: Lift, classes: Sequence[str]) -> str:
    return (
        f"The rare class {quoted(classes[lift.label])} keeps to itself: a neighbour of one of its "
        f"nodes is {lift.times:.1f} times as likely to be of that class as at random "
        f"({lift.own_share:.1%} against {lift.share:.1%})."
    )


def _homophily(found: Judgement, h_adj: float, chance: Chance, edges: int) -> str:
    figure = f"(h_adj {h_adj:z.2f})"
    # Equal, independent edges would give an interval of at most 4 / sqrt(edges).
    is_uneven = chance.high - chance.low > 6 / edges**0.5 or chance.mean < -0.03 - 4 / edges
    few_nodes = ", as a few nodes hold many of them" if is_uneven else ""
    often = "about" if found.times is None else f"{found.times:.1f} times"
    return {
        "homophilous": f"Homophilous {figure}: edges join like nodes much more often than at "
        "random.",
        "weak": f"Weakly homophilous {figure}: like nodes link a little more often than at random.",
        "none": f"Not homophilous {figure}: edges join like nodes {often} as often as at random.",
        "heterophilous": f"Heterophilous {figure}: edges join unlike nodes more often than at "
        "random.",
        "unknown": f"Too few edges to tell {figure}{few_nodes}: on these {edges} edges, shuffled "
        f"labels mostly give {chance.low:z.2f} to {chance.high:z.2f}.",
    }[found.homophily]


def _information(found: Judgement, li_edge: float, chance: Chance) -> str:
    level = f", where chance gives {chance.mean:.2f}" if chance.mean >= 0.005 else ""
    figure = f"(LI {li_edge:.2f}{level})"
    if found.information == "informative" and found.homophily != "homophilous":
        return f"Yet a neighbour's label is informative {figure}: classes link in a pattern."
    return {
        "informative": f"A neighbour's label is informative {figure}.",
        "little": f"A neighbour's label tells little about a node's {figure}.",
        "none": f"On average, a neighbour's label tells next to nothing beyond chance {figure}.",
        "unknown": f"What a neighbour's label tells cannot be told from chance (LI {li_edge:.2f}; "
        f"shuffled labels give up to {chance.high:.2f}).",
    }[found.information]
