"""A classifier's votes, scores and probabilities in C, from the values of its pairs."""

from collections.abc import Iterator

import numpy as np

from polysep._export.c_text import c_constants, c_table
from polysep._formats.machine import COUPLING_TOLERANCE, LEAST_CHANCE, LEAST_SHARE, Machine

_REST_SCORES = """\
/* Each class's votes, plus less than a third of a vote for its confidence. */
static void $p_rest_scores(const double *values, double *scores)
{
    double lead[$P_CLASSES] = {0};
    for (int i = 0; i < $P_CLASSES; i++)
        scores[i] = 0;
    for (int i = 0; i < $P_CLASSES; i++) {
        for (int j = i + 1; j < $P_CLASSES; j++, values++) {
            scores[*values < 0 ? j : i] += 1;
            lead[i] += *values;
            lead[j] -= *values;
        }
        scores[i] += lead[i] / (3 * (fabs(lead[i]) + 1));
    }
}"""

_VOTES = """\
static void $p_votes(const double *values, double *votes)
{
    for (int i = 0; i < $P_CLASSES; i++)
        votes[i] = 0;
    for (int i = 0; i < $P_CLASSES; i++)
        for (int j = i + 1; j < $P_CLASSES; j++, values++)
            votes[*values > 0 || (*values == 0 && $p_rank[i] > $p_rank[j]) ? i : j] += 1;
}"""

_COUPLE = """\
/* The probabilities p minimise p'Qp, which measures how far they are from the pairs' chances. */
static void $p_couple(const double *values, double *p)
{{
    double Q[$P_CLASSES][$P_CLASSES] = {{{{0}}}};
    for (int i = 0, pair = 0; i < $P_CLASSES; i++) {{
        for (int j = i + 1; j < $P_CLASSES; j++, pair++) {{
            double win = 1 / (1 + exp($p_platt[2 * pair] * values[pair] + $p_platt[2 * pair + 1]));
            win = fmin(fmax(win, {least}), 1 - {least});
            Q[i][i] += (1 - win) * (1 - win);
            Q[j][j] += win * win;
            Q[i][j] = Q[j][i] = -win * (1 - win);
        }}
    }}
{solve}
}}"""

_TWO_CLASSES = """\
    p[0] = sqrt(Q[1][1]);
    p[1] = sqrt(Q[0][0]);"""

_ELIMINATION = f"""\
    double total = 0;
    for (int i = 0; i < $P_CLASSES; i++) {{
        p[i] = 1;
        for (int j = 0; j < $P_CLASSES; j++)
            Q[i][j] += 1;
    }}
    for (int i = 0; i < $P_CLASSES; i++) {{
        for (int j = i + 1; j < $P_CLASSES; j++) {{
            double factor = Q[i][j] / Q[i][i];
            for (int k = j; k < $P_CLASSES; k++)
                Q[j][k] -= factor * Q[i][k];
            p[j] -= factor * p[i];
        }}
    }}
    for (int i = $P_CLASSES - 1; i >= 0; i--) {{
        for (int j = i + 1; j < $P_CLASSES; j++)
            p[i] -= Q[i][j] * p[j];
        p[i] /= Q[i][i];
        total += fmax(p[i], {LEAST_SHARE});
    }}
    for (int i = 0; i < $P_CLASSES; i++)
        p[i] = fmax(p[i], {LEAST_SHARE}) / total;"""

_ITERATION = f"""\
    for (int i = 0; i < $P_CLASSES; i++)
        p[i] = 1.0 / $P_CLASSES;
    for (int sweep = 0; sweep < $P_SWEEPS; sweep++) {{
        double slope[$P_CLASSES] = {{0}}, level = 0, error = 0;
        for (int i = 0; i < $P_CLASSES; i++) {{
            for (int j = 0; j < $P_CLASSES; j++)
                slope[i] += Q[i][j] * p[j];
            level += slope[i] * p[i];
        }}
        for (int i = 0; i < $P_CLASSES; i++)
            error = fmax(error, fabs(slope[i] - level));
        if (error < {COUPLING_TOLERANCE} / $P_CLASSES)
            break;
        for (int turn = 0; turn < $P_CLASSES; turn++) {{
            long i = $p_order[turn];
            double step = (level - slope[i]) / Q[i][i], total = 1 + step;
            p[i] += step;
            level = (level + step * (step * Q[i][i] + 2 * slope[i])) / (total * total);
            for (int j = 0; j < $P_CLASSES; j++) {{
                slope[j] = (slope[j] + step * Q[i][j]) / total;
                p[j] /= total;
            }}
        }}
    }}"""

_PROBABILITIES = """\
/* Writes $P_CLASSES probabilities, in the order of $p_labels. */
void $p_probabilities(const double *x, double *probabilities)
{
    double values[$P_PAIRS];
    if ($p_values(x, values))
        $p_couple(values, probabilities);
    else
        for (int i = 0; i < $P_CLASSES; i++)
            probabilities[i] = NAN;
}"""

_DECISION = """\
/* Writes the $P_SCORES numbers of the model's decision_function. */
void $p_decision(const double *x, double *scores)
{{
    {}
}}"""

_CLASS = """\
/* The place of the row's label in $p_labels, or -1 if the row holds NaN. */
int $p_class(const double *x)
{{
    double values[$P_PAIRS], merit[$P_CLASSES];
    int best = 0;
    if (!$p_values(x, values))
        return -1;
    $p_{merit}(values, merit);
    for (int i = 1; i < $P_CLASSES; i++)
        if (merit[i] > merit[best] || (merit[i] == merit[best] && $p_rank[i] < $p_rank[best]))
            best = i;
    return best;
}}"""


def class_parts(machine: Machine) -> Iterator[str]:
    assert machine.rank is not None
    count = len(machine.rank)
    scores = count if machine.one_against_rest else len(machine.intercept)
    merit = (
        "couple" if machine.platt is not None else "rest_scores" if machine.break_ties else "votes"
    )
    yield c_constants(CLASSES=count, SCORES=scores)
    yield c_table("rank", machine.rank)
    if machine.one_against_rest or merit == "rest_scores":
        yield _REST_SCORES
    if merit == "votes":
        yield _VOTES
    if machine.platt is not None:
        yield c_table("platt", machine.platt)
        solve = _TWO_CLASSES if count == 2 else _ELIMINATION
        if machine.coupling_steps:
            yield c_constants(SWEEPS=machine.coupling_steps)
            yield c_table("order", np.argsort(machine.rank))
            solve = _ITERATION
        yield _COUPLE.format(least=LEAST_CHANCE, solve=solve)
        yield _PROBABILITIES
    steps = ["$p_values(x, scores);", *["scores[0] = -scores[0];"] * (count == 2)]
    if machine.one_against_rest:
        steps = [
            "double values[$P_PAIRS];",
            "$p_values(x, values);",
            "$p_rest_scores(values, scores);",
        ]
    yield _DECISION.format("\n    ".join(steps))
    yield _CLASS.format(merit=merit)
