import subprocess
import sys

import pytest


@pytest.mark.parametrize("folder", ["client/examples", "tests/released/examples"])
def test_the_example_drives_a_farm_and_can_be_run_again(address, client, folder):
    flags = ["--server", address, "--turbines", "4", "--reports", "3", "--pace", "20"]
    for _ in range(2):
        output = subprocess.check_output([sys.executable, f"{folder}/wind_farm.py", *flags])
        assert output.decode().count("kW from 3 turbines") == 3

    farm = client.world("wind-farm")
    assert farm.info().entity_count == 1 + 3 * 4
    for name, faulty in (("turbine-0", True), ("turbine-1", False)):
        attributes = farm.entity(name).attributes
        [motion] = farm.entity(f"{name}-rotor").motions
        assert attributes["faulty"].bool_value == faulty == (motion.spin.degrees_per_second == 0)
        assert motion.spin.degrees_per_second / 6 == pytest.approx(
            attributes["rpm"].number_value, abs=0.05
        )
    assert 0 < abs(farm.entity("turbine-1-raft").transform.position.y) <= 0.25
    farm.delete()
