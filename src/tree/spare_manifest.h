/* Replacing the manifest on a full disk. MANIFEST.spare is a file that is as large as the manifest. It is
 * overwritten in place and renamed, and the old manifest becomes the next spare. So no space is ever let go,
 * which another program could take.
 *
 * Invariant: a file gets the spare's name only once no power cut can make it the manifest again. */
#ifndef PT_TREE_SPARE_MANIFEST_H
#define PT_TREE_SPARE_MANIFEST_H

#include "tree/manifest.h"

/* After pt_manifest_prepare: makes the spare large enough for that manifest, with all its tables. */
PT_MUST_USE petal_status pt_spare_manifest_keep_room(const pt_folder *folder, const pt_store_state *state,
                                                     const pt_version *version, petal_error *error);

/* A manifest that had a table list makes too small a spare. So if the manifest has no list, and the file
 * of one is left, this makes that the spare, unless it is smaller. Either way the name is gone. */
PT_MUST_USE petal_status pt_spare_manifest_take_list(const pt_folder *folder, petal_error *error);

/* Finishes a commit that was interrupted before the old manifest had become the spare. */
PT_MUST_USE petal_status pt_spare_manifest_recover(const pt_folder *folder, petal_error *error);

/* As pt_manifest_prepare and pt_manifest_commit. */
PT_MUST_USE petal_status pt_spare_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                                   const pt_version *version, petal_error *error);
PT_MUST_USE petal_status pt_spare_manifest_commit(const pt_folder *folder, petal_error *error);

#endif
