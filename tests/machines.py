"""Made-up machines as hwloc XML, by the names that cases give them."""
NVIDIA, AMD = "0302 [10de:0001]", "0380 [1002:0001]"
# Cores, threads of each, and PCI devices.
MACHINES = {"quartz": (36, 2, []), "pascal": (36, 2, [NVIDIA] * 2), "lassen": (40, 4, [NVIDIA] * 4),
            "tioga": (64, 2, [AMD] * 8), "small": (4, 1, [])}


def mask_of(ids):
    bits = f"{sum(1 << each for each in ids):x}"
    bits = bits.zfill(-(-len(bits) // 8) * 8)
    return ",".join("0x" + bits[at:at + 8] for at in range(0, len(bits), 8))


def sets(first, count):
    mask = mask_of(range(first, first + count))
    return f'cpuset="{mask}" complete_cpuset="{mask}" nodeset="0x1" complete_nodeset="0x1"'


def write_machine(path, cores, threads, devices):
    """Each device is a PCI class and ids, such as NVIDIA."""
    everything = sets(0, cores * threads)
    lines = ['<topology version="2.0">', f'<object type="Machine" os_index="0" {everything}>',
             f'<object type="NUMANode" os_index="0" {everything} local_memory="{64 << 30}"/>']
    for core in range(cores):
        lines.append(f'<object type="Core" os_index="{core}" {sets(core * threads, threads)}>')
        lines += [f'<object type="PU" os_index="{cpu}" {sets(cpu, 1)}/>'
                  for cpu in range(core * threads, (core + 1) * threads)]
        lines.append("</object>")
    lines += [f'<object type="PCIDev" pci_busid="0000:01:{slot:02x}.0" '
              f'pci_type="{kind} [0000:0000] 00"/>' for slot, kind in enumerate(devices)]
    path.write_text("\n".join([*lines, "</object>", "</topology>", ""]))
    return path


class Tree:
    """Packages of NUMA domains of caches of cores, numbered as Linux does: second threads last.

    `gpus` and `nics` give the domain of each device, in the order of the bus.
    """

    def __init__(self, packages, domains, caches, cores, threads=1, gpus=(), nics=()):
        count = packages * domains * caches * cores
        self.cores = [frozenset(range(core, count * threads, count)) for core in range(count)]
        self.caches = self.joined(self.cores, cores)
        self.domains = self.joined(self.caches, caches)
        self.packages = self.joined(self.domains, domains)
        self.cpus = frozenset(range(count * threads))
        self.gpus = [self.domains[domain] for domain in gpus]
        self.nics = {f"mlx5_{index}": self.domains[domain] for index, domain in enumerate(nics)}

    @staticmethod
    def joined(parts, size):
        return [frozenset().union(*parts[at:at + size]) for at in range(0, len(parts), size)]

    def element(self, kind, cpus, inside="", more=""):
        nodes = mask_of(index for index, domain in enumerate(self.domains) if domain & cpus)
        return (f'<object type="{kind}" {more} cpuset="{mask_of(cpus)}" complete_cpuset='
                f'"{mask_of(cpus)}" nodeset="{nodes}" complete_nodeset="{nodes}">{inside}</object>')

    def devices_in(self, domain):
        found = [(1, slot, NVIDIA, "") for slot, near in enumerate(self.gpus) if near == domain]
        found += [(2, slot, "0207 [15b3:0001]",
                   f'<object type="OSDev" name="{name}" osdev_type="3"/>')
                  for slot, (name, near) in enumerate(self.nics.items()) if near == domain]
        return "".join(f'<object type="PCIDev" pci_busid="0000:{bus:02x}:{slot:02x}.0" '
                       f'pci_type="{kind} [0000:0000] 00">{inside}</object>'
                       for bus, slot, kind, inside in found)

    def write(self, path):
        def each(parts, within, make):
            return "\n".join(make(part) for part in parts if part <= within)

        def core(cpus):
            return self.element("Core", cpus, "".join(
                self.element("PU", {cpu}, more=f'os_index="{cpu}"') for cpu in sorted(cpus)))

        def cache(cpus):
            return self.element("L3Cache", cpus, each(self.cores, cpus, core),
                                'cache_size="1" depth="3" cache_linesize="64" cache_type="0"')

        def domain(cpus):
            node = self.element("NUMANode", cpus, more=f'os_index="{self.domains.index(cpus)}"')
            return self.element("Group", cpus,
                                node + each(self.caches, cpus, cache) + self.devices_in(cpus))

        def package(cpus):
            return self.element("Package", cpus, each(self.domains, cpus, domain))

        machine = self.element("Machine", self.cpus, each(self.packages, self.cpus, package))
        path.write_text(f'<topology version="2.0">\n{machine}\n</topology>\n')
        return path

    def write_system(self, root):
        """/sys with no devices, for HWLOC_FSROOT. Returns a function that adds a file."""
        def put(name, text):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{text}\n")

        for cpu in self.cpus:
            folder = f"sys/devices/system/cpu/cpu{cpu}/topology"
            for name, parts in (("core_cpus", self.cores), ("package_cpus", self.packages)):
                put(f"{folder}/{name}", mask_of(next(part for part in parts if cpu in part))
                    .replace("0x", ""))
        put("sys/devices/system/cpu/online", f"0-{len(self.cpus) - 1}")
        put("sys/devices/system/node/online", f"0-{len(self.domains) - 1}")
        for index, domain in enumerate(self.domains):
            put(f"sys/devices/system/node/node{index}/cpumap", mask_of(domain).replace("0x", ""))
        put("proc/cpuinfo", "")
        return put


def ids_in(text):
    """The CPUs of a list such as 0-3,8."""
    ranges = [item.split("-") for item in text.split(",")]
    return frozenset(cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1))
