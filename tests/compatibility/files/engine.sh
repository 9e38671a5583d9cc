# A GTP engine that resigns at once. A stored identity holds this file's hash, so never edit it.
while read -r command _; do
    case $command in
        name) printf '= Quitter\n\n' ;;
        version) printf '= 1\n\n' ;;
        genmove) printf '= resign\n\n' ;;
        *) printf '=\n\n' ;;
    esac
done
