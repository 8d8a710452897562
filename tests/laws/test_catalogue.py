from tests.laws.catalogue import PAGE, current_page


def test_the_docs_list_every_law():
    is_current = PAGE.read_text(encoding="utf-8") == current_page()
    assert is_current, "Run python -m tests.laws.catalogue"
