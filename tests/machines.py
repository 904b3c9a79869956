"""Made-up machines as hwloc XML, by the names that cases give them."""
NVIDIA, AMD = "0302 [10de:0001]", "0380 [1002:0001]"
# Cores, threads of each, and PCI devices.
MACHINES = {"quartz": (36, 2, []), "pascal": (36, 2, [NVIDIA] * 2), "lassen": (40, 4, [NVIDIA] * 4),
            "tioga": (64, 2, [AMD] * 8), "small": (4, 1, [])}


def sets(first, count):
    bits = f"{((1 << count) - 1) << first:x}"
    bits = bits.zfill(-(-len(bits) // 8) * 8)
    mask = ",".join("0x" + bits[at:at + 8] for at in range(0, len(bits), 8))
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
