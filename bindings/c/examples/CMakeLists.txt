cmake_minimum_required(VERSION 3.16)
project(linquant_examples C CXX Fortran)

find_package(linquant 1.1 REQUIRED)

add_executable(round_trip round_trip.c)
target_link_libraries(round_trip linquant::static m)

add_executable(region region.cpp)
target_link_libraries(region linquant::linquant)

add_executable(round_trip_fortran round_trip.f90)
target_link_libraries(round_trip_fortran linquant::linquant)
