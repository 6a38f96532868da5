"""Writes stand-ins for real files that are hard on the playground, into the working folder."""

import h5py
import netCDF4
import numpy

y, x = numpy.ogrid[:40, :60]
wave = numpy.sin(y / 7) * numpy.cos(x / 9)
kelvin = 275 + 35 * wave

# Five orders of magnitude, and exact zeros.
numpy.save("humidity.npy", numpy.where(x < 3, 0, 10 ** (2.5 * wave - 4.5)).astype("f4"))
numpy.save("ice.npy", numpy.clip(0.5 + wave, 0, 1).astype("f4"))
numpy.save("gaps.npy", numpy.where(y < 4, -9999, kelvin).astype("f4"))


def grid(name, kind="NETCDF4"):
    file = netCDF4.Dataset(name, "w", format=kind)
    file.createDimension("y", 40)
    file.createDimension("x", 60)
    return file


def add(file, name, values, dims=("y", "x"), dtype="f4", fill=None, **attributes):
    variable = file.createVariable(name, dtype, dims, fill_value=fill)
    variable.setncatts(attributes)
    variable[:] = values


with grid("climate.nc") as file:
    add(file, "T", kelvin, fill=1e36, units="K")
with grid("packed.nc") as file:
    add(file, "t2m", kelvin, dtype="i2", fill=-32767, units="K", scale_factor=0.002, add_offset=270)
with grid("ocean.nc") as file:
    add(file, "u", numpy.ma.masked_less(wave / 700, -0.001), fill=9.96921e36, units="centimeter/s")
    add(file, "w", wave, units="kilogram_of_carbon_per_square_meter_per_second", valid_min=-3.4e38)
with grid("many.nc") as file:
    for number in range(10):
        add(file, f"v{number}", kelvin + number)
with h5py.File("mixed.h5", "w") as file:
    file["a"] = kelvin
    file.create_dataset("b", data=kelvin, compression="lzf")
    file["c/<wind> 10m"] = kelvin

for version, kind in [(3, "NETCDF3_CLASSIC"), (4, "NETCDF4")]:
    with grid(f"masked{version}.nc", kind) as file:
        add(file, "t", numpy.ma.array(kelvin, mask=numpy.broadcast_to(x < 15, wave.shape)))
    # Each of the others is as large as the data, comes before it, and has one sign of its role.
    with grid(f"curved{version}.nc", kind) as file:
        file.createDimension("depth", 3000)
        add(file, "depth", numpy.arange(3000), ["depth"])
        for name in ["area", "height", "lat2d"]:
            add(file, name, wave)
        add(file, "phi", wave, units="degrees_north")
        add(file, "seen", wave, units="days since 2000-01-01")
        add(file, "temp", kelvin, coordinates="height", cell_measures="area: area")
