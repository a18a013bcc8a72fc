"""Three cameras on one server, which can go down."""

from itertools import count

from servers import send_mjpeg

NAMES = "door", "yard", "gate"


class Webcams:
    def __init__(self):
        self.down, self.asked = set(), []

    def answer(self, request, closing):
        self.asked.append(name := request.path.rpartition("/")[2])
        if name in self.down:
            return request.send_error(503)
        numbers = iter(lambda: None if name in self.down else next(counter) % 100, None)
        counter = count()
        return send_mjpeg(request, closing, numbers, (256, 192) if name == "gate" else (320, 240))
