#pragma once
/* A change as a person reviews it. All text in it is masked. */

#include "states/record/record.h"

typedef struct RfsmShownLine {
    char sign;        /* '+', '-' or ' '; '@' stands for `old` lines that are folded away */
    int64_t old, new; /* its numbers, from 1; 0 on the side that lacks it */
    const char *text;
} RfsmShownLine;

typedef struct RfsmShownFile {
    const char *id; /* names it among the files between two trees, whatever its path holds */
    const char *path, *old_path, *status;
    RfsmLineCount count;
    RfsmTexts flags;         /* why it deserves a look before the others */
    RfsmTexts remarks;       /* what has changed that no line shows */
    const char *absent;      /* why it has no `lines`, if it should */
    bool protected, partial; /* `partial`: there is more of it to be had */
    const RfsmShownLine *const *lines;
    const RfsmFinding *const *findings;
} RfsmShownFile;

typedef struct RfsmShownChange {
    const char *run;
    const RfsmCandidateNote *candidate;
    const char *from;                  /* the base, or an earlier candidate's tree */
    bool final;                        /* it is the whole change, as it stands */
    const RfsmShownFile *const *files; /* those with flags first */
    const char *missing;               /* why its lines are not to be had */
} RfsmShownChange;

/* With `live`, they have the controls that the page's script gives life to. */
void rfsm_change_files(GString *out, const RfsmShownChange *change, bool live);

/* The section for the whole change: what the gates say, the list of files, and each file. */
void rfsm_change_section(GString *out, const RfsmShownChange *change, bool live);

/* A warning for each thing that the gates have found, or that sends a change back. */
void rfsm_change_gates(GString *out, const RfsmCandidateNote *candidate, bool only_faults);

/* "3 files, +10 −2". */
void rfsm_change_size(GString *out, const RfsmCandidateNote *candidate);

/* A finding, with its place if `placed`. `change` may be NULL; else the place links into it. */
void rfsm_change_finding(GString *out, const RfsmFinding *finding, bool placed,
                         const RfsmShownChange *change);
