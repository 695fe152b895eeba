"""A green square of UI in the top left corner, while the frame asks for it."""

from pybevy.ui import BackgroundColor, Node, Val

from gamemcp_bevy.view import convert
from gamemcp_bevy.view.scene import Feature


class Badge(Feature):
    def __init__(self, scene):
        super().__init__(scene)
        self.shown = {}

    def dress(self, eye, frame):
        if "badge" not in frame.extras:
            self.eye_closed(eye)
        elif eye not in self.shown:
            node = Node()
            node.width = node.height = Val.px(20)
            self.shown[eye] = self.scene.spawn(node, BackgroundColor(convert.color((0, 1, 0, 1))), parent=eye.ui_root)

    def eye_closed(self, eye):
        if eye in self.shown:
            self.scene.despawn(self.shown.pop(eye))
