"""The result of `signal` for several graphs."""

from graphaudit.render.document import Bar, Bars, Block, Cell, Document, Grid, as_notes
from graphaudit.reports.parts import NAME, failure_notes
from graphaudit.reports.several import Several
from graphaudit.reports.signal import METRICS, RUNGS, Signal, points


class SignalTable(Several[Signal]):
    """A sequence of `Signal`. `failures` has the sources that could not be read."""

    def records(self) -> Grid:
        rungs = [rung for rung in RUNGS if rung != "predictions"]
        rows: list[list[Cell]] = [
            [
                *(row.name, row.metric, *row.scores.values(), row.gain, *row.gain_interval),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        answers = ["gain", "gain_low", "gain_high", "graph_helps", "direction_helps"]
        return Grid([NAME, "metric", *rungs, *answers], rows)

    def paper_table(self) -> tuple[Grid, list[str]]:
        rows: list[list[Cell]] = [
            [
                *(row.name, METRICS[row.metric]),
                *(points(row.scores[rung]) for rung in ("chance", "features", "all")),
                *(f"{100 * row.gain:+z.1f}", points(row.gain_estimate.margin)),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        header = ["metric", "chance", "features", "all", "gain", "±", "graph", "direction"]
        notes = ["Scores are in percent. The last two columns say whether each helps."]
        notes += [f"{row.name}: " + note for row in self.rows for note in row.caveats]
        notes += [f"{row.name}: {row.graph_text()}" for row in self.rows if row.too_few]
        return Grid([NAME, *header], rows), notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures and self.rows:
            bars = [Bar(row.name, row.gain, row.gain_estimate.margin) for row in self.rows]
            blocks.append(Bars("gains", "Gain from the graph", "gain in points", bars))
        return Document("", [*blocks, *(failure_notes(self.failures) if pictures else ())], digits)
