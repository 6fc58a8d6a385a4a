# For projects that take Tracy in with add_subdirectory() or FetchContent.
include("${CMAKE_CURRENT_LIST_DIR}/TracyConfig.cmake")
