"""Why `fix` leaves a repeated edge in its copy."""

from pathlib import Path

from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit


def test_fix_names_the_columns_in_which_repeated_edges_differ():
    write_folder("g", PATH, PATH_LABELS)
    Path("g/edges.csv").write_text(
        "src,dst,score,lab\n0,1,0.3,x\n1,2,0.5,y\n0,1,0.4,x\n2,3,0.1,z\n1,2,0.5,y\n"
    )
    left = graphaudit.fix("g", "clean").to_dict()["left"]
    (why,) = (finding["why"] for finding in left if finding["rule"] == "duplicate-edges")
    assert "score" in why and "lab" not in why
