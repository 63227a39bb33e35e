from toxcurate.wording import counted


def test_only_one_is_singular():
    assert [counted(n, "task") for n in (0, 1, 2, 1200)] == ["0 tasks", "1 task", "2 tasks", "1,200 tasks"]
    assert [counted(n, "item has", "items have") for n in (1, 2)] == ["1 item has", "2 items have"]
