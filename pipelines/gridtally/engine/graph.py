"""The order of a pipeline's stages, and the phase in which each one runs."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from gridtally.engine.declarations import Declaration
from gridtally.engine.model import Phase
from gridtally.errors import UsageError, replacing, unknown
from gridtally.store.manifest import INDEX


def order(stages: dict[str, Declaration]) -> list[tuple[Declaration, Phase]]:
    """Lookups, then per-input stages, then the rest; each after all that it needs."""
    loads = [name for name, stage in stages.items() if stage.kind == "load"]
    if len(loads) != 1:
        found = f"has the load stages {' and '.join(loads)}" if loads else "has neither `extends` nor a `load` stage"
        raise UsageError(f"{found}, but a pipeline needs exactly one stage that loads its inputs")
    makers = _makers(stages)
    for stage in stages.values():
        if strange := [need for need in stage.needs if need not in makers and need != INDEX]:
            raise UsageError(f"stage `{stage.name}`: {unknown('need', strange[0], [*makers, INDEX])}")
    edges = {name: [makers[need] for need in stage.needs if need != INDEX] for name, stage in stages.items()}
    try:
        names = list(TopologicalSorter(edges).static_order())
    except CycleError as error:
        cycle = error.args[1]
        hint = replacing(one for one, next_one in pairwise(cycle) if stages[next_one].built_in > stages[one].built_in)
        raise UsageError(f"these stages need each other in a cycle: {' -> '.join(cycle)}{hint}") from None

    phases: dict[str, Phase] = {}
    for name in names:
        needs: dict[str, Phase] = {
            need: "all" if need == INDEX else phases[makers[need]] for need in stages[name].needs
        }
        phases[name] = _phase(stages[name], needs)
    names.sort(key=lambda name: ("lookup", "input", "all").index(phases[name]))
    return [(stages[name], phases[name]) for name in names]


def _makers(stages: dict[str, Declaration]) -> dict[str, str]:
    makers: dict[str, str] = {}
    for stage in stages.values():
        for table in stage.tables:
            if rival := next((makers[other] for other in makers if other.lower() == table.lower()), None):
                raise UsageError(f"the stages `{rival}` and `{stage.name}` both give a table `{table}`")
            makers[table] = stage.name
    return makers


def _phase(stage: Declaration, needs: dict[str, Phase]) -> Phase:
    if stage.scope != "input":
        return "lookup" if all(phase == "lookup" for phase in needs.values()) else "all"
    if whole := [need for need, phase in needs.items() if phase == "all"]:
        raise UsageError(
            f"stage `{stage.name}` runs per input, so it cannot need `{whole[0]}`, which sees all inputs; "
            f"give `{whole[0]}` `scope: input`, or `{stage.name}` `scope: all`"
        )
    if stage.kind != "load" and "input" not in needs.values():
        raise UsageError(f"stage `{stage.name}` has `scope: input`, but needs no table that is kept per input")
    return "input"
