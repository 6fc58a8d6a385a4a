/* `report --html`: the viewer's page, with as many of its answers in it as fit. */
#pragma once

#include "exporters/exporter.h"

void write_html(const struct export_request *request);
