import numpy as np
import orrery
from orrery import commands

client = orrery.Client()
client.upload_model("fox", "Fox.glb")
world = client.create_world("wood", if_exists="keep")
world.spawn("fox", "fox", position=(0, 0, 2), scale=0.01, clip="0")
world.snapshot(width=640, format="png").save("wood.png")
try:
    world.entity("wolf")
except orrery.Error as error:
    assert (error.code, error.reason) == ("NOT_FOUND", "ENTITY_NOT_FOUND")
ids = world.apply(*(commands.spawn(f"bird-{i}", "cone", tags=["bird"]) for i in range(1000)))
world.apply({"moveTo": {"entity": "fox", "position": {"x": 20}, "speed": 1.5}})
places = np.random.default_rng().uniform(-30, 30, (len(ids), 3))
world.set_transforms(ids, positions=places, scales=0.3)
with world.feed() as feeder:
    for step in range(100):
        feeder.send(commands.set_transforms(ids, positions=places + (0, step / 10, 0)))
with world.subscribe(orrery.sphere((0, 0, 0), radius=20)) as session:
    for update in session:
        highest = update.ids[update.positions[:, 1].argmax()]
        print(update.tick, len(update.ids), session.entities[highest].name)
        if update.synced:
            break
camera = {"eye": (0, 10, 40), "target": (0, 0, 0), "width": 320, "height": 180}
color = world.snapshot(**camera).array                    # (180, 320, 4) uint8
depth = world.snapshot(output="depth", **camera).array    # (180, 320) float32 metres
which = world.snapshot(output="ids", **camera).array      # (180, 320) uint64
client.thumbnail("fox", width=128, format="webp").save("fox.webp")
from orrery.v1.world_pb2 import RaycastRequest, RaycastResponse

ray = RaycastRequest(world="wood", origin={"y": 50}, direction={"y": -1})
hits = client.call("Raycast", ray, RaycastResponse).hits
