// A host's plan, as `roster bind` prints it.
#pragma once

#include "binding/in_job.hpp"
#include "text/writer.hpp"

namespace roster {

void write_binding_json(Writer& out, const Binding& binding);
// At most 80 columns wide.
void write_binding_picture(Writer& out, const Binding& binding);

}  // namespace roster
