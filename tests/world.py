"""A seeded, generated genome and cohort with planted drivers, and plain-Python answers for them."""

import itertools
import random
from dataclasses import dataclass, field

import pybigtools

LENGTHS = {"1": 400_000, "2": 300_000, "X": 200_000}
# The other assembly: chromosome 1 is shifted, 2 is reversed, and X lacks its first half.
SHIFT = 1_001
OTHER_LENGTHS = {"1": LENGTHS["1"] + SHIFT, "2": LENGTHS["2"] + 7, "X": LENGTHS["X"] // 2}
TUMOURS = 400
CODE = dict(
    zip(
        map("".join, itertools.product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)
SENSE = [codon for codon, residue in CODE.items() if residue != "*"]
MAF_COLUMNS = [
    "Chromosome",
    "Start_Position",
    "Reference_Allele",
    "Tumor_Seq_Allele2",
    "Tumor_Sample_Barcode",
    "FILTER",
    "t_ref_count",
    "t_alt_count",
    "centre",
]


def complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))


def on_other(chrom, pos, ref, alt):
    if chrom == "2":
        return chrom, LENGTHS["2"] + 1 - pos, complement(ref), complement(alt)
    return chrom, pos + SHIFT if chrom == "1" else pos - LENGTHS["X"] // 2, ref, alt


@dataclass
class Gene:
    name: str
    chrom: str
    strand: int
    exons: list = field(default_factory=list)  # of positions, all from 5' to 3'
    coding: list = field(default_factory=list)


class World:
    def __init__(self):
        self.random = random.Random(7)
        self.genome = {
            chrom: ["N", *self.random.choices("ACGT", k=length)]
            for chrom, length in LENGTHS.items()
        }
        self.genes = {}
        for chrom, length in LENGTHS.items():
            for start in range(2_000, length - 5_000, 3_000):
                self._add_gene(f"G{len(self.genes)}", chrom, start)
        for old, new in {"G3": "ONCO", "G8": "GAPPY", "G140": "SUPP", "G141": "RARE"}.items():
            self.genes[new] = self.genes.pop(old)
            self.genes[new].name = new
        # One gene is read from the other strand of ONCO's longest exon, and has no exon rows.
        shared = max(self.genes["ONCO"].exons, key=len)[::-1][30:120]
        self.genes["ANTI"] = Gene("ANTI", "1", -self.genes["ONCO"].strand, [shared], shared)
        self.unknown = self.genes["GAPPY"].coding[100:131]
        for pos in self.unknown:
            self.genome["1"][pos] = "N"
        self.conserved = {
            (gene.name, residue)
            for gene in self.genes.values()
            for residue in range(len(gene.coding) // 3)
            if self.random.random() < 0.3
        }
        self.planted = {
            name: self.changes(self.genes[gene], "missense_variant")[200]
            for name, gene in {
                "germline": "G20",
                "failed": "G21",
                "doublet": "G22",
                "blacklisted": "G23",
                "few_reads": "G24",
                "flagged_but_accepted": "G25",
            }.items()
        }
        self.hotspot = next(
            change
            for change in self.changes(self.genes["ONCO"], "missense_variant")
            if change[1] in shared[20:]
        )
        self.calls = self._cohort()

    def _add_gene(self, name, chrom, start):
        random = self.random
        coding = "ATG" + "".join(random.choices(SENSE, k=random.randint(200, 400))) + "TAA"
        leader, tail = random.randint(20, 90), random.randint(20, 90)
        size = leader + len(coding) + tail
        cuts = sorted(random.sample(range(10, size - 10, 41), random.randint(0, 4)))
        gene = Gene(name, chrom, random.choice([1, -1]))
        at = start if gene.strand == 1 else start + 2_500
        for low, high in itertools.pairwise([0, *cuts, size]):
            gene.exons.append(list(range(at, at + (high - low) * gene.strand, gene.strand)))
            at += (high - low + random.randint(60, 200)) * gene.strand
        gene.coding = list(itertools.chain(*gene.exons))[leader : leader + len(coding)]
        for pos, base in zip(gene.coding, coding, strict=True):
            self.genome[chrom][pos] = base if gene.strand == 1 else complement(base)
        self.genes[name] = gene

    def snvs(self, chrom, pos):
        ref = self.genome[chrom][pos]
        return [(chrom, pos, ref, alt) for alt in "ACGT" if ref not in (alt, "N")]

    def effects(self, gene):
        """Each coding or splice-site SNV of a gene, with its consequence and HGVS names."""

        def read(base):
            return base if gene.strand == 1 else complement(base)

        found = {}
        sequence = "".join(read(self.genome[gene.chrom][pos]) for pos in gene.coding)
        for at, pos in enumerate(gene.coding):
            codon = sequence[at - at % 3 :][:3]
            for snv in self.snvs(gene.chrom, pos):
                new = codon[: at % 3] + read(snv[3]) + codon[at % 3 + 1 :]
                cdna = f"c.{at + 1}{read(snv[2])}>{read(snv[3])}"
                found[snv] = (*_protein_change(CODE.get(codon), CODE.get(new), at // 3 + 1), cdna)
        spliced = list(itertools.chain(*gene.exons))
        for before, after in itertools.pairwise(gene.exons):
            for edge, offset in [(before[-1], 1), (before[-1], 2), (after[0], -1), (after[0], -2)]:
                at = spliced.index(edge) - spliced.index(gene.coding[0])
                past = at - len(gene.coding)
                number = f"*{past + 1}" if past >= 0 else at + (at >= 0)
                term = "splice_donor_variant" if offset > 0 else "splice_acceptor_variant"
                for snv in self.snvs(gene.chrom, edge + offset * gene.strand):
                    found[snv] = (term, None, f"c.{number}{offset:+}{read(snv[2])}>{read(snv[3])}")
        return found

    def changes(self, gene, term):
        return [snv for snv, effect in self.effects(gene).items() if effect[0] == term]

    def is_damaging(self, gene, snv):
        return (gene.name, gene.coding.index(snv[1]) // 3) in self.conserved

    def _cohort(self):
        random, calls = self.random, []

        def add(snv, tumours, flag="PASS", reads=40):
            calls.extend((*snv, f"T{at}", flag, 100 - reads, reads, at % 3) for at in tumours)

        def some(count):
            return random.sample(range(TUMOURS), count)

        sites = [(gene.chrom, pos) for gene in self.genes.values() for pos in gene.coding]
        for tumour in range(TUMOURS):
            for site in random.sample(sites, 2000 if tumour == 0 else random.randint(10, 70)):
                for snv in self.snvs(*site):
                    if random.random() < (0.6 if snv[2] + snv[3] in ("CT", "GA") else 0.25):
                        add(snv, [tumour])
                        break
        add(self.hotspot, some(70))
        suppressors = {"SUPP": 90, "RARE": 8} | {f"G{at}": 30 for at in range(100, 112)}
        for name, count in suppressors.items():
            gene = self.genes[name]
            missense = self.changes(gene, "missense_variant")
            damaging = [snv for snv in missense if self.is_damaging(gene, snv)]
            for changes in (self.changes(gene, "stop_gained"), damaging):
                for tumour in some(count):
                    add(random.choice(changes), [tumour])
        planted = self.planted
        add(planted["germline"], some(40))
        add(planted["failed"], some(40), flag="wga;oxog")
        add(planted["flagged_but_accepted"], some(40), flag="wga")
        add(planted["blacklisted"], some(40))
        add(planted["few_reads"], some(40), reads=4)
        for snv in (planted["doublet"], self.snvs("1", planted["doublet"][1] + 1)[0]):
            add(snv, range(1, 41))
        return calls

    def write(self, folder):
        fasta = [
            f">chr{chrom} generated\n" + "".join(bases[1:]).lower() + "\n"
            for chrom, bases in self.genome.items()
        ]
        _, blacklisted, *_ = self.planted["blacklisted"]
        files = {
            "genome.fa": "".join(fasta),
            "genes.gtf": "#!genome-build generated\n" + "".join(self._gtf()),
            "cohort.maf": table([MAF_COLUMNS, *self.calls]),
            "germline.tsv": table([("chrom", "pos", "ref", "alt"), self.planted["germline"]]),
            "blacklist.bed": table([("chr1", blacklisted - 5, blacklisted + 5, "High Signal")]),
            "timing.bed": table(
                (chrom, at, at + 10_000, at % 7)
                for chrom, length in LENGTHS.items()
                for at in range(0, length, 10_000)
            ),
            "symbols.tsv": table(
                [
                    ("symbol", "prev_symbol", "alias_symbol", "ensembl_gene_id"),
                    ("NEWONCO", "ONCO|OLDONCO", "TWICE", "ID_ONCO"),
                    ("SUPP", "", "TWICE|G1", "ID_SUPP"),
                ]
            ),
            "constraint.csv": table(
                [("Gene", "intolerance"), *((name, len(name)) for name in self.genes)], ","
            ),
            "domains.tsv": table(
                [
                    ("gene", "protein_length", "start", "end"),
                    ("NEWONCO", len(self.genes["ONCO"].coding) // 3 - 1, 20, 90),
                ]
            ),
            "other.chain": _chain(),
            "recipe.toml": RECIPE,
        }
        for name, text in files.items():
            (folder / name).write_text(text)
        values = {
            (gene.chrom, pos - 1): float((gene.name, at // 3) in self.conserved)
            for gene in self.genes.values()
            for at, pos in enumerate(gene.coding)
        }
        pybigtools.open(str(folder / "conservation.bw"), "w").write(
            LENGTHS, ((*site, site[1] + 1, value) for site, value in sorted(values.items()))
        )

    def _gtf(self):
        for gene in self.genes.values():
            # A publisher's GTF has other transcripts: a tag beats length, and length decides else.
            tagged = gene.name == "SUPP"
            decoy = list(range(gene.coding[0], gene.coding[0] + (1500 if tagged else 30)))
            parts = {"exon": [] if gene.name == "ANTI" else gene.exons}
            for feature, chosen in {
                "CDS": gene.coding[:-3],
                "stop_codon": gene.coding[-3:],
            }.items():
                parts[feature] = [sorted(set(exon) & set(chosen)) for exon in gene.exons]
            for name, features in {"DECOY": {"exon": [decoy], "CDS": [decoy]}, "TX": parts}.items():
                tag = ' tag "Ensembl_canonical";' if tagged and name == "TX" else ""
                names = f'gene_id "ID_{gene.name}"; transcript_id "{name}_{gene.name}.1"; '
                for feature, spans in features.items():
                    for span in filter(None, spans):
                        place = (min(span), max(span), ".", "+" if gene.strand == 1 else "-", 0)
                        attributes = f'{names}gene_name "{gene.name}";{tag}'
                        yield table([(gene.chrom, "world", feature, *place, attributes)])


def _protein_change(before, after, residue):
    if before is None:
        return "coding_sequence_variant", None
    if residue == 1 and before == "M":
        return "start_lost", "p.M1?"
    name = f"p.{before}{residue}"
    if before == after:
        return "stop_retained_variant" if before == "*" else "synonymous_variant", f"{name}="
    if before == "*":
        return "stop_lost", f"{name}{after}ext*?"
    return "stop_gained" if after == "*" else "missense_variant", name + after


def _chain():
    one, two, x = LENGTHS.values()
    blocks = [
        ("1", SHIFT, "+", 0, one),
        ("2", 0, "-", 0, two),
        ("X", 0, "+", x // 2, x // 2),
    ]
    return "".join(
        f"chain 1 chr{chrom} {OTHER_LENGTHS[chrom]} + {other} {other + size} "
        f"chr{chrom} {LENGTHS[chrom]} {strand} {own} {own + size} 1\n{size - 50} 10 10\n40\n\n"
        for chrom, other, strand, own, size in blocks
    )


def table(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def vcf(records, lengths=None, samples=(), meta=""):
    """Records are (chrom, pos, ref, alt), and may go on with FILTER, INFO and genotypes."""
    contigs = "".join(f"##contig=<ID={name},length={n}>\n" for name, n in (lengths or {}).items())
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
    rows = [
        (c, pos, ".", ref, alt, ".", *(rest or ("PASS", ".")))
        for c, pos, ref, alt, *rest in records
    ]
    if samples:
        header += ["FORMAT", *samples]
        meta += '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
        rows = [(*row[:8], "GT", *row[8:]) for row in rows]
    return f"##fileformat=VCFv4.2\n{contigs}{meta}" + table([header, *rows])


RECIPE = """
name = "generated"
assembly = "hg19"
genome = { path = "genome.fa", credit = "A random generator" }
annotation = { path = "genes.gtf" }
chain = { path = "other.chain", assembly = "GRCh38" }
cohort = { path = "cohort.maf", accepted_filters = ["wga"], batch_column = "centre" }
germline = { path = "germline.tsv" }
symbols = { path = "symbols.tsv" }
domains = { path = "domains.tsv" }
gene_tables.constraint = { path = "constraint.csv", use = "selection" }
model = { folds = 3 }

[tracks]
conservation = { path = "conservation.bw", use = "conservation" }
blacklist = { path = "blacklist.bed", use = "artefacts" }
timing = { path = "timing.bed", use = "mutation_rate", columns = [4] }
"""
