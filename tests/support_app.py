"""Keys for the headless app, and the screen that Textual would draw."""

from textual import events
from textual.keys import _character_to_key
from textual.strip import Strip


def key_event(key):
    """A character, or a name such as enter."""
    key = " " if key == "space" else key
    return events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)


def screen_lines(app):
    """A Strip for each line, with any dialog over the screen behind it."""
    compositor = app.screen._compositor
    update = compositor.render_update(full=True, screen_stack=app._background_screens)
    return [Strip.join(line) for line in update.strips]


def unfinished(app):
    """The tasks, keys and widgets that have yet to reach the screen."""
    if app.state is None or app.redraw_due or not app.keyboard.idle or app.message_queue_size:
        return [app]
    screens = app.screen_stack[-2:] if app.screen.is_modal else [app.screen]
    nodes = [node for screen in screens for node in screen.walk_children(with_self=True)]
    waiting = [node for node in nodes if node.message_queue_size or node._layout_required]
    return [*app.state.tasks.running, *waiting]


def has_background(segment):
    colour = segment.style and segment.style.bgcolor
    return bool(colour and not colour.is_default)
