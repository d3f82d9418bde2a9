set -e
MEMORY=${MEMORY:-1g}
docker network create --internal work
sudo podman --root /x container run -dit --name=agent -u "$(id -u)" -m"$MEMORY" --network work \
  --mount type=bind,src="`pwd`",dst=/w,ro --mount 'dst=/v,volume-opt=o=bind,volume-opt=device=/srv' \
  --ulimit nproc=1:2 --log-opt max-size=1m --cap-drop=kill,chown `# why` -e TOKEN=$SECRET -p 80:80 \
  -v C:\work:/c --security-opt 'seccomp={"defaultAction": "SCMP_ACT_NOTIFY"}' image --privileged >log 2>&1
