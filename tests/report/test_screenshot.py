from benchmarks.screenshot import check_the_shop, refreshed


def test_a_stale_block_in_the_docs_becomes_what_the_check_prints(tmp_path):
    printed = check_the_shop(tmp_path / "run")
    file = "sample_runs/shop/queries/flawed/paid_revenue.sql"
    page = f"Before\n\n```text\ndefect[old]: Stale.\n --> {file}:9 (row 9)\n```\n\n```text\nOther\n```\n"
    before, block, after = refreshed(page, printed).split("```", 2)
    assert (before, after) == ("Before\n\n", "\n\n```text\nOther\n```\n")
    assert block.startswith("text\ndefect[literal]")
    assert f"{block.removeprefix('text').strip()}\n\n" in printed
