#!/bin/sh
# Keep the recorded runs on a branch of their own, since a cache expires after seven idle days.
#
#     history.sh read     join the branch's history with the one here
#     history.sh write    the same, and push the result
set -eu
file=reference_runs/history.jsonl
branch=refs/heads/run-history

join() {
    parent=$(git ls-remote origin "$branch")
    touch "$file"
    if [ -n "$parent" ]; then
        git fetch --quiet origin "$branch"
        parent=$(git rev-parse FETCH_HEAD)
        git show "$parent:history.jsonl" >>"$file"
    else
        echo "::notice::There is no branch run-history yet, so the drift charts start here."
    fi
    sort -u -o "$file" "$file"
}

join
[ "$1" = write ] || exit 0
# Runs at once all keep their lines: the one whose push is refused joins again.
for _ in 1 2 3 4 5; do
    tree=$(printf '100644 blob %s\thistory.jsonl\n' "$(git hash-object -w "$file")" | git mktree)
    commit=$(git -c user.name=fue-harness -c user.email=fue-harness@example.invalid \
        commit-tree ${parent:+-p "$parent"} -m "Record a run" "$tree")
    git push --quiet origin "$commit:$branch" && exit 0
    join
done
exit 1
