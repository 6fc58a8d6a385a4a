/* `report --html`: one page that holds its own data, script and style. */
#pragma once

#include "exporters/exporter.h"

#define MAX_PAGE_SIZE 4900000

void write_html(const struct export_request *request);
