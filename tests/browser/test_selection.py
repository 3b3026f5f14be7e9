"""A select box or a multiselect keeps every pick, even if its options change between picks."""


def tags(visitor):
    return visitor.page.locator('[data-testid="stMultiSelect"] [data-tag]')


def remove(visitor, name):
    tags(visitor).filter(has_text=name).first.get_by_role("button").click()
    return visitor.settle()


def test_six_selections_and_two_removals_in_a_row_are_all_applied(visitor):
    visitor.open("?sample=churn&metrics=recall").unfold("Choose the metrics")
    picks = {
        "Specificity": "specificity",
        "Matthews correlation": "mcc",
        "Negative predictive": "npv",
        "Balanced accuracy": "balanced_accuracy",
        "Brier": "brier",
        "fall-out": "fpr",
    }
    wanted = ["recall"]

    def assert_chosen():
        assert f"metrics={','.join(wanted)}&" in f"{visitor.page.url}&"
        assert tags(visitor).count() == len(wanted)

    for typed, key in picks.items():
        visitor.choose("Metrics", typed)
        wanted.append(key)
        assert_chosen()
    for name in ("Matthews correlation", "Specificity"):
        remove(visitor, name)
        wanted.remove(picks[name])
        assert_chosen()
    assert 0 < visitor.metric("npv") < 1


def test_selections_typed_without_a_pause_are_all_applied(visitor):
    page = visitor.open("?sample=churn&metrics=recall").unfold("Choose the metrics").page
    page.get_by_role("combobox", name="Metrics").click()
    for typed in ("Specificity", "Matthews", "Negative predictive", "Balanced acc", "Brier"):
        page.keyboard.type(typed, delay=60)
        page.keyboard.press("Enter")
    assert visitor.settle().page.url.endswith("metrics=recall,specificity,mcc,npv,balanced_accuracy,brier")


def test_a_collapsed_selector_does_not_resend_its_earlier_selection(visitor):
    def moves_without_mcc():
        visitor.enter("Threshold value", "0.3").enter("Threshold value", "0.4")
        return visitor.page.locator('[data-metric="mcc"]').count() == 0

    visitor.open().unfold("Choose the metrics").choose("Metrics", "Matthews").unfold("Choose the metrics")
    visitor.click("Undo: metrics")
    assert moves_without_mcc()
    visitor.unfold("Choose the metrics").choose("Metrics", "Matthews").unfold("Choose the metrics")
    visitor.choose("Or a sample", "Breast")
    assert moves_without_mcc()
