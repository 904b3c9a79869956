#include "hostlist/hostlist.hpp"

#include "text/error.hpp"

namespace roster {

void refuse_too_many_hosts() { fail("more hosts than the limit of ", max_nodes); }

}  // namespace roster
