# Splits a Markdown page into files of the folder `out`: each fenced block as LINE.LABEL, without
# the fence's indentation; the links' targets as `links`; and the headings' anchors as `anchors`.

BEGIN {
    printf "" > (out "/links")
    printf "" > (out "/anchors")
}

block && $0 ~ "^ *" fence "+ *$" {
    close(block)
    block = ""
    next
}

block {
    print substr($0, indent + 1) > block
    next
}

match($0, /^ *(```+|~~~+)/) {
    indent = match($0, /[`~]/) - 1
    match($0, /[`~]+/)
    fence = substr($0, RSTART, RLENGTH)
    label = substr($0, RSTART + RLENGTH)
    gsub(/[^A-Za-z0-9]/, "_", label)
    block = sprintf("%s/%04d.%s", out, FNR, label == "" ? "unlabelled" : label)
    printf "" > block
    next
}

/^#+ / {
    anchor = tolower($0)
    sub(/^#+ +/, "", anchor)
    gsub(/[^a-z0-9 _-]/, "", anchor)
    gsub(/ /, "-", anchor)
    print anchor > (out "/anchors")
}

{
    prose = $0
    gsub(/`[^`]*`/, "", prose)
    while (match(prose, /\]\([^) ]+/)) {
        print substr(prose, RSTART + 2, RLENGTH - 2) > (out "/links")
        prose = substr(prose, RSTART + RLENGTH)
    }
}

END {
    if (block) {
        print FILENAME ": a fenced block is never closed" > "/dev/stderr"
        exit 1
    }
}
