# For projects that take Tracy in with add_subdirectory() or FetchContent. They may set options on
# its library or install it, so there is one, which is empty.
cmake_minimum_required(VERSION 3.18)
project(Tracy LANGUAGES CXX)

add_library(TracyClient STATIC TracyClient.cpp)
include("${CMAKE_CURRENT_LIST_DIR}/TracyConfig.cmake")
install(TARGETS TracyClient EXPORT TracyConfig)
install(EXPORT TracyConfig NAMESPACE Tracy:: FILE TracyTargets.cmake DESTINATION share/Tracy)
