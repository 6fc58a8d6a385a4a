/* C++ functions, as gcc and clang spell them in __PRETTY_FUNCTION__. */
#pragma once

#include "common/text.h"

/* The name with its classes and namespaces, but without the result's and the parameters' types. */
struct text signature_name(struct text signature);
