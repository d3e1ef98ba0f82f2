<!-- The model of mujoco_worlds.py: a rover with two driven wheels, among things that it can push. -->
<mujoco model="rover">
  <option timestep="0.005" integrator="implicitfast"/>
  <asset>
    <mesh name="rock" vertex="-.13 -.1 0  .12 -.13 0  .16 .06 0  -.02 .15 0  -.16 .05 0
                              -.12 -.06 .14  .09 -.09 .17  .1 .08 .12  -.05 .08 .19  0 -.01 .24"/>
  </asset>
  <worldbody>
    <camera name="fixed" pos="0 -2.1 2" xyaxes="1 0 0  0 2.1 2" fovy="42"/>
    <geom name="floor" type="plane" size="1 1 1" rgba=".7 .7 .7 1"/>
    <geom type="box" size="1.04 .04 .06" pos="0 1 .06" rgba=".85 .85 .85 1"/>
    <geom type="box" size="1.04 .04 .06" pos="0 -1 .06" rgba=".85 .85 .85 1"/>
    <geom type="box" size=".04 .96 .06" pos="1 0 .06" rgba=".85 .85 .85 1"/>
    <geom type="box" size=".04 .96 .06" pos="-1 0 .06" rgba=".85 .85 .85 1"/>
    <body name="rover" pos="-.35 -.1 .09">
      <freejoint name="rover"/>
      <camera name="chase" pos="-.6 0 .5" xyaxes="0 -1 0  .5 0 .9" fovy="60"/>
      <geom name="chassis" type="box" size=".17 .1 .035" pos="-.05 0 0" rgba=".95 .75 .1 1"/>
      <geom type="ellipsoid" size=".09 .07 .06" pos="-.05 0 .035" mass=".1" rgba=".9 .9 .9 1"/>
      <geom type="sphere" size=".035" pos="-.17 0 -.055" priority="1" condim="1" rgba=".15 .15 .15 1"/>
      <body pos=".03 .13 0" zaxis="0 1 0">
        <joint name="left" armature=".01"/>
        <geom type="cylinder" size=".09 .025" rgba=".15 .15 .15 1"/>
      </body>
      <body pos=".03 -.13 0" zaxis="0 1 0">
        <joint name="right" armature=".01"/>
        <geom type="cylinder" size=".09 .025" rgba=".15 .15 .15 1"/>
      </body>
    </body>
    <body pos=".2 0 .11">
      <freejoint/>
      <geom name="ball" type="sphere" size=".11" mass=".1" rgba=".9 .2 .2 1"/>
    </body>
    <body pos=".35 .5 .12" euler="0 0 30">
      <freejoint/>
      <geom name="crate" type="box" size=".12 .12 .12" mass=".2" rgba=".2 .5 .9 1"/>
    </body>
    <body pos="-.3 .55 .07" euler="90 60 0">
      <freejoint/>
      <geom name="log" type="capsule" size=".07 .15" mass=".2" rgba=".2 .7 .4 1"/>
    </body>
    <body pos=".4 -.5 0">
      <freejoint/>
      <geom name="rock" type="mesh" mesh="rock" mass=".3" rgba=".6 .4 .8 1"/>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="left" kv="1" forcerange="-.6 .6"/>
    <velocity joint="right" kv="1" forcerange="-.6 .6"/>
  </actuator>
</mujoco>
