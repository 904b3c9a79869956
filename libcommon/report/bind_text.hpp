// A host's plan, as `roster bind` prints it.
#pragma once

#include "binding/in_job.hpp"
#include "text/writer.hpp"

namespace roster {

Ids numa_nodes_of(const Layout& layout, const Cores& cores);
// The ids of a task's GPUs.
List gpus_of(const Binding& binding, const Seat& seat);

void write_binding_json(Writer& out, const Binding& binding);
// At most 80 columns wide.
void write_binding_picture(Writer& out, const Binding& binding);

}  // namespace roster
