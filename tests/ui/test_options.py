"""The browser sends labels, and each must map back to the value that the user selected."""

from dashboard.ui.options import OptionLabels


def test_a_selection_under_an_earlier_label_is_accepted():
    options = OptionLabels()
    options.show({"tnr": "Specificity (TNR)", "mcc": "Matthews (MCC)"})
    options.show(choices := {"tnr": "Specificity", "mcc": "Matthews (MCC)"})
    assert options.read(["Specificity (TNR)", "Matthews (MCC)"], choices) == ("tnr", "mcc")


def test_removing_a_choice_keeps_the_other_selections():
    options = OptionLabels()
    options.show({1: "a", 2: "b", 3: "c"}, selected=[1, 2])
    options.show(choices := {2: "b", 3: "c"}, selected=[2])
    assert options.read(["a", "b", "c"], choices) == (2, 3)


def test_a_selection_resent_from_earlier_choices_is_ignored():
    options = OptionLabels()
    options.show({1: "a", 2: "b"}, selected=[1, 2])
    options.show(choices := {2: "b", 3: "c"}, selected=[3])
    assert options.read(["a", "b"], choices) is None


def test_two_choices_with_one_label_can_both_be_picked():
    options, choices = OptionLabels(), {"": "None", "None": "None"}
    assert options.read(options.show(choices).values(), choices) == ("", "None")


def test_a_pick_is_relabelled_only_after_the_run_that_it_caused():
    options = OptionLabels()
    options.read(options.show(choices := {"tnr": "Specificity (TNR)"}).values(), choices)
    assert [options.show({"tnr": "Specificity"})["tnr"] for _ in range(2)] == [
        "Specificity (TNR)",
        "Specificity",
    ]
