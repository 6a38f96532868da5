"""`check` alone finds each harm that changes what a reader gets, and says where."""

import numpy as np
import pytest
from harms import LAYOUTS, copied, harm, original, seen, shrunk, verdict


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [8, pytest.param(125, marks=pytest.mark.release)])
def test_seeded_harms(tmp_path, layout, count):
    whole = shrunk(original(tmp_path / "in.nc"), tmp_path / layout)
    assert verdict(whole)["failures"] == []
    before, changed = seen(whole), 0
    assert all(len(view) == 10 and None not in [v for _, v in view.values()] for view in before)
    for seed in range(count):
        harmed = copied(whole, tmp_path / f"harmed-{seed}-{layout}")
        chance = np.random.default_rng([seed, [*LAYOUTS].index(layout)])
        kind, name, starts = harm(harmed, chance)
        report = verdict(harmed)
        if seen(harmed) == before:
            continue
        changed += 1
        told = f"seed {seed}, {kind} of {name}: {report['failures']}"
        lead = f"{name or 'group /'}: changed or damaged"
        assert any(each.startswith(lead) for each in report["failures"]), told
        found = [(it["variable"], [cut[0] for cut in it["region"]]) for it in report["damaged"]]
        assert sorted(found) == sorted((name, start) for start in starts), told
    print(f"{changed} of {count} harms changed what is read")
    assert changed > count * 0.7
