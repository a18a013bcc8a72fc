"""The stack of steps to undo."""

import pytest

from framehawk.gui.undo import Step


@pytest.mark.parametrize("during", ["push", "undo", "redo"])
def test_a_source_that_opens_in_the_middle_of_a_step_leaves_nothing_to_undo(user, during):
    stack, now = user.session.undo, []

    def act():
        if now == [during]:
            stack.clear()  # as the session does when it notices the new source

    for _ in range(3):
        stack.push(Step("an earlier change", act, act))
    stack.undo()
    now.append(during)
    getattr(stack, during)(*([Step("the change", act, act)] if during == "push" else []))
    assert (stack.count(), stack.index(), stack.undoText(), stack.redoText()) == (0, 0, "", "")
    assert not user.window.menus.actions["undo"].isEnabled()
